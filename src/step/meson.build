sources += files('cycle.c', 'integrator.c')
