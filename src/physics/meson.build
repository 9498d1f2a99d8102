sources += files('package.c')
subdir('euler')
subdir('burgers')
subdir('mimic')
