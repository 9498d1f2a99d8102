scripts = ['output', 'restart', 'replay', 'bad_files', 'checksums', 'schedule', 'vibe_files',
           'placements', 'earlier_files', 'keys']
script_needs += shared_module('bad_disk', 'bad_disk.c', build_by_default: false,
                              override_options: ['b_sanitize=none'])
script_needs += shared_module('file_server', 'file_server.c', build_by_default: false,
                              override_options: ['b_sanitize=none'])
