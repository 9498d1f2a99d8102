/* Divides and roots for GPUs: part of lane.h. The compilers' own round correctly, at twice the
 * instructions, and CUDA's call a slow routine for a numerator of 0, which a flat flow is full of.
 * These refine the hardware's 20-bit estimate by one cubic step, without a branch. An inverse or a
 * root is good to one unit in the last place, and a quotient to two. */
#ifndef STOA_DEVICE_LANE_SIMT_H
#define STOA_DEVICE_LANE_SIMT_H

#include <float.h>
#include <string.h>

#if defined(__CUDA_ARCH__)

KERNEL_FN double rough_inverse(double a) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(a));
  return a;
}

KERNEL_FN double rough_inverse_root(double a) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(a));
  return a;
}

#elif defined(__HIP_DEVICE_COMPILE__)

KERNEL_FN double rough_inverse(double a) { return __builtin_amdgcn_rcp(a); }
KERNEL_FN double rough_inverse_root(double a) { return __builtin_amdgcn_rsq(a); }

#else

/* As coarse as CUDA's, which read and write only the upper word, and flush subnormal numbers. */
KERNEL_FN double upper_word(double a) {
  uint64_t bits = 0;
  memcpy(&bits, &a, sizeof bits);
  bits &= (uint64_t)(fabs(a) < DBL_MIN ? 0x80000000 : 0xffffffff) << 32;
  memcpy(&a, &bits, sizeof a);
  return a;
}

KERNEL_FN double rough_inverse(double a) { return upper_word(1 / upper_word(a)); }
KERNEL_FN double rough_inverse_root(double a) { return upper_word(1 / sqrt(upper_word(a))); }

#endif

KERNEL_FN Lane lane_inverse(Lane a) {
  const double rough = rough_inverse(a), error = fma(-a, rough, 1.0);
  return fma(rough, fma(error, error, error), rough);
}

KERNEL_FN Lane lane_over(Lane a, Lane b) { return a * lane_inverse(b); }

KERNEL_FN Lane lane_inverse_root(Lane a) {
  const double rough = rough_inverse_root(a), error = fma(-a * rough, rough, 1.0);
  return fma(rough * error, fma(error, 0.375, 0.5), rough);
}

KERNEL_FN Lane lane_sqrt(Lane a) {
  const double inverse = rough_inverse_root(a + DBL_MIN); /* so that 0 gives 0 */
  const double rough = a * inverse, error = fma(-rough, inverse, 1.0);
  return fma(rough * error, fma(error, 0.375, 0.5), rough);
}

#endif
