scripts = ['saved_decks', 'refusals', 'midrun', 'field_reports', 'random_decks']
scripts += ['stored_defaults', 'process', 'peer_decks', 'reports']
script_needs += shared_module('saboteur', 'saboteur.c', dependencies: mpi,
                              override_options: ['b_sanitize=none'])
script_needs += shared_module('bad_window', 'bad_window.c', dependencies: mpi,
                              override_options: ['b_sanitize=none'])
script_needs += shared_module('no_threads', 'no_threads.c',
                              dependencies: [mpi, cc.find_library('dl', required: false)],
                              override_options: ['b_sanitize=none'])
