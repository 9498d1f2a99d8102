sources += files('fill.c', 'flux.c', 'fused_fill.c', 'halo.c', 'link.c', 'overlap.c', 'topology.c')
kernel_sources += files('flux_kernels.c')
