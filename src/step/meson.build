sources += files('cycle.c', 'integrator.c', 'timeline.c')
