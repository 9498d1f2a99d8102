sources += files('mimic.c', 'stand_in.c')
kernel_sources += files('mimic_kernels.c')
