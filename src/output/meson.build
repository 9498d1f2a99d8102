sources += files('checksum.c', 'digest.c', 'dump.c', 'history.c', 'origin.c', 'outputs.c',
                 'outputs_deck.c', 'restart.c', 'schedule.c', 'series.c', 'snapshot.c',
                 'wave_errors.c', 'xdmf.c')
subdir('hdf5')
