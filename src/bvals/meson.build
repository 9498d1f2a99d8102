sources += files('fill.c', 'flux.c', 'halo.c', 'link.c', 'need.c', 'overlap.c', 'topology.c')
kernel_sources += files('flux_kernels.c')
