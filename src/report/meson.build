sources += files('binding.c', 'environment.c', 'log.c', 'report.c', 'trace.c')
