/* A team as a CUDA thread block or a HIP work-group. Part of team_simt.h. */
#ifndef STOA_DEVICE_GPU_TEAM_H
#define STOA_DEVICE_GPU_TEAM_H

#include "device/gpu/queue.h"

typedef struct {
  int group, thread, threads;
  double *shared;
} Team;

/* Without it, taking the arguments' address would copy them to each thread's local memory.
 * Clang needs no such help. */
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1107
#define IN_CONSTANT_MEMORY __grid_constant__
#else
#define IN_CONSTANT_MEMORY
#endif

/* The second launch bound counts wavefronts on each of four SIMDs for HIP, and teams for CUDA. */
#ifdef __HIPCC__
#define DENSE_KERNEL(name, Args) BOUNDED_KERNEL(name, Args, 3)
#else
#define DENSE_KERNEL(name, Args) BOUNDED_KERNEL(name, Args, 2)
#endif

#define KERNEL(name, Args) BOUNDED_KERNEL(name, Args, 1)

#define BOUNDED_KERNEL(name, Args, resident)                                                       \
  KERNEL_FN void name##_team(const Args *args, Team team);                                         \
  __global__ void __launch_bounds__(TEAM_MOST_THREADS, resident)                                   \
      stoa_##name(const IN_CONSTANT_MEMORY Args args) {                                            \
    extern __shared__ double team_shared[];                                                        \
    const Team team = {(int)blockIdx.x, (int)threadIdx.x, (int)blockDim.x, team_shared};           \
    name##_team(&args, team);                                                                      \
  }                                                                                                \
  static void name(Device *device, LaunchShape shape, const void *args) {                          \
    static_assert(sizeof(Args) <= 4096, "the most that a launch can carry");                       \
    gpu_launch(device, (const void *)stoa_##name, #name, shape, args);                             \
  }                                                                                                \
  KERNEL_FN void name##_team(const Args *args, Team team)

KERNEL_FN const void *kernel_args_anew(const void *args) {
#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__)
  (void)args; /* they are the kernel's one parameter, so they start this segment */
  auto segment = __builtin_amdgcn_kernarg_segment_ptr();
  asm volatile("" : "+s"(segment));
  return (const void *)segment;
#else
  return args;
#endif
}

KERNEL_FN int index_anew(int index) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(index));
#elif defined(__HIP_DEVICE_COMPILE__)
  asm volatile("" : "+v"(index));
#endif
  return index;
}

KERNEL_FN int choice_anew(int choice) {
#ifdef __HIP_DEVICE_COMPILE__
  if (!__builtin_constant_p(choice)) return index_anew(choice);
#endif
  return choice;
}

KERNEL_FN double *in_device_memory(double *data) {
#if defined(__CUDA_ARCH__)
  __builtin_assume(__isGlobal(data));
#elif defined(__HIP_DEVICE_COMPILE__)
  return (double *)(__attribute__((address_space(1))) double *)(uintptr_t)data;
#endif
  return data;
}

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)

KERNEL_FN void team_barrier(Team) { __syncthreads(); }

static inline __device__ double *team_scratch(Team) {
  __shared__ double scratch[TEAM_SCRATCH_DOUBLES];
  return scratch;
}

KERNEL_FN void atomic_min_u64(uint64_t *target, uint64_t value) {
  atomicMin((unsigned long long *)target, (unsigned long long)value);
}

#else

/* The host's pass of the compiler parses kernels, but nothing calls these. */
__host__ __device__ void team_barrier(Team);
__host__ __device__ double *team_scratch(Team);
__host__ __device__ void atomic_min_u64(uint64_t *target, uint64_t value);

#endif

#endif
