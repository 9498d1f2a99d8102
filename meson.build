project('stoa', 'c', version: '0.1.0', meson_version: '>=0.61',
        default_options: ['c_std=c11', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_DEFAULT_SOURCE', '-D_POSIX_C_SOURCE=200809L', language: 'c')
add_project_arguments(
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wno-format-truncation',
                             '-fno-math-errno', '-ffp-contract=fast',
                             # GCC on x86 then interleaves the kernels' long chains of operations.
                             '-fschedule-insns', '-fsched-pressure'),
  language: 'c')
if get_option('native')
  add_project_arguments(cc.first_supported_argument('-march=native', '-mcpu=native'), language: 'c')
endif

mpi_choice = get_option('mpi')
if mpi_choice == 'compiler' or (mpi_choice == 'auto' and cc.has_function('MPI_Init', prefix: '#include <mpi.h>'))
  mpi = declare_dependency()
elif mpi_choice == 'auto'
  mpi = dependency('mpi', language: 'c', include_type: 'system')
else
  mpi = dependency(mpi_choice, method: 'pkg-config', include_type: 'system')
endif

backend = get_option('device') # Meson keeps the name `backend` for its own option

# Each folder adds its files to `sources`, or to `kernel_sources` if they run on the device.
sources = []
kernel_sources = []
inih = dependency('inih', default_options: ['default_library=static', 'with_INIReader=false',
                                            'tests=false', 'distro_install=false'])
deps = [mpi, inih, dependency('threads'), cc.find_library('m', required: false)]
include = include_directories('src')
subdir('src')

if backend in ['cuda', 'hip']
  kernel_sources = gpu_objects.process(kernel_sources)
endif
core = static_library('core', sources, kernel_sources, include_directories: include,
                      dependencies: deps)
core_dep = declare_dependency(link_with: core, include_directories: include, dependencies: deps)

stoa = executable('stoa', app_sources, dependencies: core_dep, install: true)

subdir('src/probe')
probe = executable('stoa-probe', probe_sources, link_with: probe_studies, dependencies: core_dep,
                   install: true)
subdir('bench')
subdir('tools')
subdir('tests')
