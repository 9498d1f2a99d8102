probe_studies = static_library('probe', 'alltoall.c', 'benchmark.c', 'first_use.c', 'live.c',
                               'options.c', 'outstanding.c', 'payload.c', 'results.c', 'soak.c',
                               'study.c', 'sweep.c', 'tables.c', dependencies: core_dep)
probe_sources = files('main.c')
