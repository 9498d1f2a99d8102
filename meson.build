project('stoa', 'c', version: '1.0.0', meson_version: '>=0.61',
        default_options: ['c_std=c11', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_DEFAULT_SOURCE', '-D_POSIX_C_SOURCE=200809L', language: 'c')
add_project_arguments(
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wno-format-truncation',
                             '-fno-math-errno', '-fno-semantic-interposition', '-ffp-contract=fast',
                             # GCC on x86 then interleaves the kernels' long chains of operations.
                             '-fschedule-insns', '-fsched-pressure'),
  language: 'c')
if get_option('native')
  add_project_arguments(cc.first_supported_argument('-march=native', '-mcpu=native'), language: 'c')
endif

mpi_choice = get_option('mpi')
simulated = mpi_choice == 'simgrid'
if simulated
  # Meson cannot drive smpicc, so this is what it would add. SMPI's mpi.h lies in a folder of its own.
  simgrid = dependency('simgrid', include_type: 'system')
  smpi_headers = simgrid.get_variable('includedir') / 'smpi'
  mpi = declare_dependency(dependencies: simgrid, compile_args: ['-DSTOA_SIMGRID', '-isystem', smpi_headers])
elif mpi_choice == 'compiler' or (mpi_choice == 'auto' and cc.has_function('MPI_Init', prefix: '#include <mpi.h>'))
  mpi = declare_dependency()
elif mpi_choice == 'auto'
  mpi = dependency('mpi', language: 'c', include_type: 'system')
else
  mpi = dependency(mpi_choice, method: 'pkg-config', include_type: 'system')
endif

backend = get_option('device') # Meson keeps the name `backend` for its own option

if simulated and backend != 'cpu'
  error('-Dmpi=simgrid needs -Ddevice=cpu: simulated ranks share one process')
elif simulated and get_option('hdf5').enabled()
  error('-Dmpi=simgrid cannot have -Dhdf5=enabled: no HDF5 is built on SMPI')
endif

# Each folder adds its files to `sources`, or to `kernel_sources` if they run on the device.
sources = []
kernel_sources = []
inih = dependency('inih', default_options: ['default_library=static', 'with_INIReader=false',
                                            'tests=false', 'distro_install=false'])
deps = [mpi, inih, dependency('threads'), cc.find_library('m', required: false)]
openmp = get_option('openmp').require(backend == 'cpu' and not simulated,
                                      error_message: 'threads need device=cpu and real ranks')
deps += dependency('openmp', required: openmp)
include = include_directories('src')
subdir('src')

if backend in ['cuda', 'hip']
  kernel_sources = gpu_objects.process(kernel_sources)
endif
core = static_library('core', sources, kernel_sources, include_directories: include,
                      dependencies: deps)
core_dep = declare_dependency(link_with: core, include_directories: include, dependencies: deps)

subdir('src/probe')
if simulated
  # The simulator loads a program as a library. A script of the program's name stands for it.
  foreach name, files : {'stoa': app_sources, 'stoa-probe': probe_sources}
    shared_module(name, files, name_prefix: '', link_with: probe_studies, dependencies: core_dep,
                  install: true, install_dir: get_option('bindir'))
    configure_file(input: 'tools/lib/one-simulated-rank', output: name, copy: true,
                   install_dir: get_option('bindir'))
  endforeach
  configure_file(input: 'tools/stoa-sim', output: 'stoa-sim', copy: true,
                 install_dir: get_option('bindir'))
  subdir('tools')
  subdir('tests/simulated')
  subdir_done()
endif

stoa = executable('stoa', app_sources, dependencies: core_dep, install: true)
probe = executable('stoa-probe', probe_sources, link_with: probe_studies, dependencies: core_dep,
                   install: true)
subdir('src/record')
record = executable('stoa-record', record_sources, include_directories: include,
                    link_depends: record_library, install: true)
subdir('bench')
subdir('tools')
subdir('tests')
