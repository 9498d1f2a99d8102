sources += files('advection.c', 'blast.c', 'kh.c', 'linear_wave.c', 'lw_implode.c', 'problem.c',
                 'problem_keys.c', 'sod.c')
