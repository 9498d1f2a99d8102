/* The CUDA and HIP runtimes under one set of names: GPU(Malloc) is cudaMalloc or hipMalloc. */
#ifndef STOA_DEVICE_GPU_RUNTIME_H
#define STOA_DEVICE_GPU_RUNTIME_H

#include "device/backend.h"

#ifdef STOA_HIP

#include <hip/hip_runtime_api.h>

#define GPU(name) hip##name
#define GPU_BACKEND "hip"
#define GPU_MPI_QUERIES "MPIX_Query_rocm_support", "MPIX_Query_hip_support"
typedef hipDeviceProp_t GpuProperties;

/* HIP 6.3 deprecates these two, and HIP 5 the calls that could replace them. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static inline hipError_t gpu_alloc_pinned(void **data, size_t bytes) {
  return hipHostMalloc(data, bytes, hipHostMallocDefault);
}
static inline hipError_t gpu_free_pinned(void *data) { return hipHostFree(data); }
#pragma GCC diagnostic pop

#ifdef STOA_ROCTX
/* The header has moved between ROCm releases; these two calls have stayed as they are. */
int roctxRangePushA(const char *message);
int roctxRangePop(void);
static inline void range_push(const char *name) { roctxRangePushA(name); }
static inline void range_pop(void) { roctxRangePop(); }
#else
static inline void range_push(const char *name) { (void)name; }
static inline void range_pop(void) {}
#endif

#else

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#define GPU(name) cuda##name
#define GPU_BACKEND "cuda"
#define GPU_MPI_QUERIES "MPIX_Query_cuda_support"
typedef struct cudaDeviceProp GpuProperties;

static inline cudaError_t gpu_alloc_pinned(void **data, size_t bytes) {
  return cudaHostAlloc(data, bytes, cudaHostAllocDefault);
}
static inline cudaError_t gpu_free_pinned(void *data) { return cudaFreeHost(data); }
static inline void range_push(const char *name) { nvtxRangePushA(name); }
static inline void range_pop(void) { nvtxRangePop(); }

#endif

typedef GPU(Error_t) GpuError;
typedef GPU(Stream_t) GpuStream;
typedef GPU(Event_t) GpuEvent;

static inline void gpu_check(GpuError code, const char *call) {
  if (code != GPU(Success)) device_abort("%s failed: %s", call, GPU(GetErrorString)(code));
}

/** Calls the runtime, and ends the run if that fails. */
#define GPU_CALL(name, ...) gpu_check(GPU(name)(__VA_ARGS__), GPU_BACKEND #name)

#endif
