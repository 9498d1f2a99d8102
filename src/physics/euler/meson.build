sources += files('euler.c', 'euler_fields.c', 'other_codes.c')
kernel_sources += files('euler_kernels.c')
subdir('problems')
