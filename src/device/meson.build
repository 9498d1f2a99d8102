sources += files('device.c', 'staging.c', 'threads.c', 'table.c', 'worklist.c')
if backend == 'cpu'
  sources += files('backend_cpu.c')
else
  add_project_arguments('-DSTOA_SIMT', language: 'c')
  sources += files('mpi_support.c')
  deps += cc.find_library('dl', required: false)
  subdir(backend == 'checked' ? 'checked' : 'gpu')
endif
