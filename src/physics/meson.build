sources += files('package.c')
subdir('euler')
