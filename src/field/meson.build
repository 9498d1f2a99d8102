sources += files('field.c', 'launcher.c', 'pool.c', 'rows.c', 'shape.c')
kernel_sources += files(backend == 'cpu' ? 'box_kernels.c' : 'box_gpu_kernels.c')
