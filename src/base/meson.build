sources += files('agree.c', 'alloc.c', 'file.c', 'json.c', 'reals.c', 'status.c', 'tuning.c')
