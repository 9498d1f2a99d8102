scripts = ['statistics', 'gates', 'explain', 'page', 'scale', 'history', 'sweep', 'sites', 'setup']
scripts += ['logs', 'log_series']
scripts += ['verdicts', 'ticket', 'probe_files', 'accept', 'traffic']
script_needs += [probe, shared_module('plant', 'plant.c', override_options: ['b_sanitize=none'],
                                      dependencies: mpi)]
script_needs += [record, sick, executable('talker', 'talker.c', override_options: ['b_sanitize=none'],
                                    dependencies: [mpi, dependency('threads')])]
