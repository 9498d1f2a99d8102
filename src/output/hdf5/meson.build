# HDF5 counts only if it is parallel and built on the MPI in use. A compiler wrapper that supplies
# it comes first, then pkg-config.
hdf5_version = 'none'
hdf5_probe = '''
#include <hdf5.h>
int main(void) { return H5Pset_fapl_mpio(H5P_DEFAULT, MPI_COMM_WORLD, MPI_INFO_NULL); }'''
is_open_mpi = cc.get_define('OPEN_MPI', prefix: '#include <mpi.h>', dependencies: mpi) != ''
hdf5_names = ['compiler', is_open_mpi ? 'hdf5-openmpi' : 'hdf5-mpich', 'hdf5_parallel', 'hdf5']

foreach name : get_option('hdf5').disabled() or simulated ? [] : hdf5_names
  candidate = name == 'compiler' ? declare_dependency() : dependency(
    name, method: 'pkg-config', version: '>=1.10.3', required: false, include_type: 'system')
  if not candidate.found() or not cc.links(hdf5_probe, dependencies: [mpi, candidate],
                                           name: 'parallel HDF5 from ' + name)
    continue
  endif
  # One built on the other family of MPI links all the same. Open MPI's symbols tell them apart.
  if name in ['hdf5_parallel', 'hdf5']
    uses_open_mpi = run_command('sh', '-c', '''
      for word in $(pkg-config --keep-system-libs --libs-only-L "$1"); do
        grep -qs ompi_mpi_ "${word#-L}/lib$1.so" "${word#-L}/lib$1.a" && exit
      done; exit 1''', 'sh', name, check: false).returncode() == 0
    if uses_open_mpi != is_open_mpi
      message(name, 'is built on another MPI')
      continue
    endif
  endif
  parts = []
  foreach part : ['MAJOR', 'MINOR', 'RELEASE']
    parts += cc.get_define('H5_VERS_' + part, prefix: '#include <hdf5.h>',
                           dependencies: [mpi, candidate])
  endforeach
  hdf5_version = '.'.join(parts)
  deps += candidate
  break
endforeach

if hdf5_version != 'none'
  sources += files('attributes.c', 'draft.c', 'read.c', 'texts.c', 'write.c')
elif get_option('hdf5').enabled()
  error('found no parallel HDF5 (1.10.3 or later) built on this MPI; check PKG_CONFIG_PATH')
else
  sources += files('absent.c')
endif
