sources += files('binding.c', 'environment.c', 'log.c', 'report.c', 'tables.c', 'trace.c')
