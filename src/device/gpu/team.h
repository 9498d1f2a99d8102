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

/* HIP gives the second number another meaning, and its compiler does well without it. */
#ifdef __HIPCC__
#define TEAM_BOUNDS(most_threads, resident) __launch_bounds__(most_threads)
#else
#define TEAM_BOUNDS(most_threads, resident) __launch_bounds__(most_threads, resident)
#endif

#define KERNEL(name, Args) BOUNDED_KERNEL(name, Args, TEAM_MOST_THREADS, 1)

#define BOUNDED_KERNEL(name, Args, most_threads, resident)                                         \
  KERNEL_FN void name##_team(const Args *args, Team team);                                         \
  __global__ void TEAM_BOUNDS(most_threads, resident)                                              \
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
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(index));
#endif
  return index;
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
