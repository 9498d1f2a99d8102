# Only the kernel files go through nvcc or hipcc. The C compiler builds the rest and links, so a
# wrapper such as Cray's `cc` can add MPI and its GPU transport library.
fs = import('fs')
gpu_arch = get_option('gpu_arch')
gpu_flags = ['-std=c++17', '-O3', '-DSTOA_SIMT']
host_flags = ['-fPIC', '-fno-exceptions', '-Wall'] + (get_option('werror') ? ['-Werror'] : [])

if backend == 'cuda'
  gpu_compiler = find_program('nvcc', '/usr/local/cuda/bin/nvcc')
  gpu_arch = gpu_arch.length() > 0 ? gpu_arch : ['sm_80', 'sm_90']
  foreach arch : gpu_arch
    assert(arch.startswith('sm_'), 'gpu_arch for CUDA is a list such as sm_80,sm_90')
    gpu_flags += '-gencode=arch=@0@,code=@1@'.format(arch.replace('sm_', 'compute_'), arch)
  endforeach
  # PTX too, which a later GPU's driver can compile.
  gpu_flags += '-gencode=arch=@0@,code=@0@'.format(gpu_arch[-1].replace('sm_', 'compute_'))
  gpu_flags += ['-lineinfo', '-Xcompiler=' + ','.join(host_flags)]
  gpu_flags += get_option('werror') ? ['-Werror=all-warnings'] : []
  # The nvcc on PATH may be a wrapper outside its toolkit.
  plan = run_command(gpu_compiler, '--dryrun', '-c', files('kernel_unit.cu'), check: true).stderr()
  gpu_root = plan.contains(' TOP=') ? plan.split(' TOP=')[1].split('\n')[0] : '/usr'
  gpu_header = 'cuda_runtime_api.h'
  gpu_library = 'cudart' # shared, so that an MPI that hooks cudaFree sees the frees
  runtime_flags = []
else
  gpu_compiler = find_program('hipcc', '/opt/rocm/bin/hipcc')
  gpu_arch = gpu_arch.length() > 0 ? gpu_arch : ['gfx90a']
  gpu_flags += ['-x', 'hip'] + host_flags
  foreach arch : gpu_arch
    assert(arch.startswith('gfx'), 'gpu_arch for HIP is a list such as gfx90a,gfx942')
    gpu_flags += '--offload-arch=' + arch
  endforeach
  hipcc = run_command('realpath', gpu_compiler.full_path(), check: true).stdout().strip()
  gpu_root = fs.parent(fs.parent(hipcc))
  gpu_header = 'hip/hip_runtime_api.h'
  gpu_library = 'amdhip64'
  runtime_flags = ['-DSTOA_HIP', '-D__HIP_PLATFORM_AMD__']
endif

gpu_library_dirs = []
if gpu_root != '/usr'
  gpu_library_dirs = [gpu_root / 'lib64', gpu_root / 'lib']
  runtime_flags += fs.exists(gpu_root / 'include' / gpu_header) ? ['-isystem' + gpu_root / 'include'] : []
endif
cc.has_header(gpu_header, args: runtime_flags, required: true)
deps += [cc.find_library(gpu_library, dirs: gpu_library_dirs),
         cc.find_library('rt', required: false), cc.find_library('stdc++', required: false)]

ranges = backend == 'cuda' ? 'NVTX' : 'none'
foreach name : backend == 'hip' ? ['rocprofiler-sdk-roctx', 'roctx64'] : []
  roctx = cc.find_library(name, dirs: gpu_library_dirs, required: false)
  if roctx.found()
    deps += roctx
    runtime_flags += '-DSTOA_ROCTX'
    ranges = name
    break
  endif
endforeach

add_project_arguments(runtime_flags, '-DSTOA_GPU_ARCH="@0@"'.format(','.join(gpu_arch)),
                      language: 'c')
sources += files('backend_gpu.c')
summary({'compiler': gpu_compiler.full_path(), 'gpu_arch': gpu_arch, 'profiler ranges': ranges},
        section: 'GPU', list_sep: ', ')

gpu_objects = generator(
  gpu_compiler, output: '@BASENAME@.o', depfile: '@BASENAME@.d',
  arguments: gpu_flags + ['-I.', '-I' + meson.project_source_root() / 'src',
                          '-DSTOA_KERNEL_FILE=@INPUT@', '-MD', '-MF', '@DEPFILE@', '-c',
                          meson.current_source_dir() / 'kernel_unit.cu', '-o', '@OUTPUT@'])
