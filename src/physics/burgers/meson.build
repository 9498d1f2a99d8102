sources += files('burgers.c')
kernel_sources += files('burgers_kernels.c')
