probe_studies = static_library('probe', 'alltoall.c', 'cargo.c', 'first_use.c', 'live.c',
                               'options.c', 'results.c', 'rig.c', 'study.c', 'sweep.c',
                               dependencies: core_dep)
probe_sources = files('main.c')
