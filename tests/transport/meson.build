scripts = ['calls', 'combinations', 'counters', 'parthenon', 'probe', 'tcp', 'verify']
script_needs += [probe, record, shared_module('spy', 'spy.c', override_options: ['b_sanitize=none'],
                                      dependencies: [mpi, cc.find_library('dl', required: false)])]
sick = shared_module('sick', 'sick.c', override_options: ['b_sanitize=none'], dependencies: mpi)
script_needs += sick
script_needs += shared_module('linger', 'linger.c', override_options: ['b_sanitize=none'],
                              dependencies: mpi)
