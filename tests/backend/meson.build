executable('copy-bandwidth', 'copy_bandwidth.c', dependencies: core_dep) # for tools/gpu-check

scripts = ['launches', 'one_cycle']
script_needs += call_log
if backend == 'checked'
  scripts += ['checked', 'binding', 'against_cpu']
  wraps = []
  foreach call : ['device_sync', 'device_enter_phase', 'device_download', 'checked_barrier',
                  'backend_free']
    wraps += '-Wl,--wrap=' + call
  endforeach
  script_needs += executable('faulty-stoa', 'faulty.c', link_args: wraps, dependencies: core_dep,
                             objects: stoa.extract_all_objects(recursive: false))
elif backend != 'cpu'
  scripts += ['against_cpu', 'without_gpu']
  executable('launch-shapes', 'launch_shapes.c', link_args: '-Wl,--wrap=gpu_launch',
             dependencies: core_dep) # for .ci/occupancy.py
  script_needs += shared_module('pretend_mpi', 'pretend_mpi.c', dependencies: mpi)
endif
