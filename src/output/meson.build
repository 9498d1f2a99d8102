sources += files('checksum.c', 'error_file.c', 'existing.c', 'frozen.c', 'history.c', 'load.c',
                 'outputs.c', 'outputs_deck.c', 'restart.c', 'schedule.c', 'series.c', 'snapshot.c',
                 'xdmf.c')
subdir('hdf5')
