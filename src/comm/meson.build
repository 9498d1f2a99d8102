sources += files('buffers.c', 'comm.c', 'datatype.c', 'discovery.c', 'exchange.c', 'side.c',
                 'transport/collective.c', 'transport/rma.c', 'transport/transport.c',
                 'transport/two_sided.c', 'verify.c')
kernel_sources += files('verify_kernels.c')
