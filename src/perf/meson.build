sources += files('perf.c', 'phase.c', 'roll_call.c', 'summary.c', 'watchdog.c')
