# Each folder may use those before it.
foreach folder : ['base', 'deck', 'device', 'perf', 'mesh', 'field', 'comm', 'bvals', 'physics',
                  'amr', 'step', 'output', 'report', 'app']
  subdir(folder)
endforeach

# Two builds of one commit can differ in the last bits of their results.
build_options = ['optimization=' + get_option('optimization'),
                 'native=' + get_option('native').to_string()] + get_option('c_args')
build_info = configure_file(
  input: 'build_info.h.in', output: 'build_info.h.vcs',
  configuration: {'VERSION': meson.project_version(), 'HDF5': hdf5_version, 'VCS_TAG': '@VCS_TAG@',
                  'OPTIONS': ' '.join(build_options).replace('\\', '').replace('"', '')})
sources += vcs_tag(input: build_info, output: 'build_info.h', fallback: 'unknown',
                   command: ['sh', meson.project_source_root() / 'tools/lib/version', '--commit'])
