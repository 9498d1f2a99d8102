# It is loaded into other people's programs, so it exports only MPI's names and has no sanitizer.
record_library = shared_module(
  'record', 'calls.c', 'map.c', 'members.c', 'recording.c', 'tally.c', '../base/alloc.c',
  '../base/tuning.c', include_directories: include, gnu_symbol_visibility: 'hidden',
  name_prefix: 'libstoa-', # a target named stoa-record would make that name ambiguous
  dependencies: [mpi, dependency('threads'), cc.find_library('dl', required: false)],
  override_options: ['b_sanitize=none'], install: true,
  install_dir: get_option('bindir') / '..' / 'lib' / 'stoa')
record_sources = files('main.c', '../base/alloc.c', '../base/file.c', '../base/status.c')
