sources += files('digest.c', 'environment.c', 'history.c', 'log.c', 'outputs.c', 'outputs_deck.c',
                 'binding.c', 'report.c', 'tables.c', 'trace.c', 'wave_errors.c')
sources += files('checksum.c', 'dump.c', 'origin.c', 'schedule.c', 'series.c', 'snapshot.c', 'xdmf.c')
subdir('hdf5')
