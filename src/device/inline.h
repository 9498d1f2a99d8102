/* Marks the functions that kernels call. They must be valid as C11 and as C++. */
#ifndef STOA_DEVICE_INLINE_H
#define STOA_DEVICE_INLINE_H

#if defined(__CUDACC__) || defined(__HIPCC__)
#define KERNEL_FN static inline __attribute__((always_inline)) __host__ __device__
#elif defined(STOA_CHECKED)
#define KERNEL_FN                                                                                  \
  static inline /* a copy of the march for each scheme would take minutes to compile */
#else
#define KERNEL_FN static inline __attribute__((always_inline))
#endif

#if defined(__HIPCC__)
/* Plain `unroll` would act before inlining has made a loop's count a constant. */
#define UNROLL _Pragma("clang loop unroll(full)")
#define KEEP_LOOP _Pragma("unroll 1")
#elif defined(__CUDA_ARCH__)
#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("unroll 1")
#elif defined(__CUDACC__) || defined(STOA_CHECKED)
#define UNROLL /* nvcc's host pass, or an emulation */
#define KEEP_LOOP
#else
#define UNROLL _Pragma("GCC unroll 8")
#define KEEP_LOOP _Pragma("GCC unroll 1")
#endif

KERNEL_FN int int_min(int a, int b) { return a < b ? a : b; }
KERNEL_FN int ceil_div(int a, int b) { return (a + b - 1) / b; }
/** The longest of the fewest equal parts of `length` that are at most `most`. */
KERNEL_FN int even_share(int length, int most) { return ceil_div(length, ceil_div(length, most)); }

#endif
