sources += files('census.c', 'criteria.c', 'flags.c', 'grid.c', 'migrate.c', 'rebuild.c',
                 'replay.c', 'startup.c', 'survey.c')
sources += files('balance_keys.c', 'balancer.c', 'footprint.c', 'forecast.c', 'rank_counts.c', 'repeats.c')
kernel_sources += files('vote_kernels.c')
