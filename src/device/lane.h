/* The type that physics is written in: a vector of doubles on CPUs, one double elsewhere.
 * Arithmetic and comparisons are C's operators, and mix with scalars. */
#ifndef STOA_DEVICE_LANE_H
#define STOA_DEVICE_LANE_H

#include "device/inline.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(STOA_SIMT)
#define LANES 1
#elif defined(__AVX512F__)
#define LANES 8
#define LANE_INTRINSIC(name) _mm512_##name##_pd
#elif defined(__AVX__)
#define LANES 4
#define LANE_INTRINSIC(name) _mm256_##name##_pd
#elif defined(__SSE2__)
#define LANES 2
#define LANE_INTRINSIC(name) _mm_##name##_pd
#elif defined(__aarch64__)
#define LANES 2
#define LANE_INTRINSIC(name) v##name##q_f64
#else
#define LANES 1
#endif

#if LANES == 1

typedef double Lane;
typedef int LaneMask;

KERNEL_FN Lane lane_load(const double *from) { return *from; }
KERNEL_FN void lane_store(double *to, Lane a) { *to = a; }
KERNEL_FN Lane lane_splat(double a) { return a; }
KERNEL_FN double lane_get(Lane a, int lane) { return (void)lane, a; }
#ifndef STOA_SIMT
KERNEL_FN Lane lane_sqrt(Lane a) { return sqrt(a); }
#endif
KERNEL_FN Lane lane_min(Lane a, Lane b) { return a < b ? a : b; }
KERNEL_FN Lane lane_max(Lane a, Lane b) { return a > b ? a : b; }
KERNEL_FN Lane lane_abs(Lane a) { return fabs(a); }
KERNEL_FN Lane lane_select(LaneMask mask, Lane a, Lane b) { return mask ? a : b; }
/** `a` where the mask is set, and zero elsewhere. */
KERNEL_FN Lane lane_keep(LaneMask mask, Lane a) { return mask ? a : 0; }
KERNEL_FN LaneMask lane_not(LaneMask mask) { return !mask; }
KERNEL_FN LaneMask lane_first(int count) { return count > 0; }
KERNEL_FN bool lane_is_set(LaneMask mask, int lane) { return (void)lane, mask != 0; }

#else

#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <immintrin.h>
#endif

typedef double Lane __attribute__((vector_size(LANES * 8)));
typedef double UnalignedLane __attribute__((vector_size(LANES * 8), aligned(8)));
typedef int64_t LaneMask __attribute__((vector_size(LANES * 8)));

KERNEL_FN Lane lane_load(const double *from) { return *(const UnalignedLane *)from; }
KERNEL_FN void lane_store(double *to, Lane a) { *(UnalignedLane *)to = a; }
KERNEL_FN Lane lane_splat(double a) { return a - (Lane){0}; }
KERNEL_FN double lane_get(Lane a, int lane) { return a[lane]; }
#if LANES == 8 && !defined(__SSE4A__) /* which only AMD has, whose divider is quick enough */
/** Refines the hardware's 14-bit estimate, in a fifth of the divider's time. It is good to one unit
 *  in the last place, and gives NaN for infinity. */
KERNEL_FN Lane lane_sqrt(Lane a) {
  const Lane inverse = _mm512_rsqrt14_pd(a), rough = a * inverse;
  const Lane error = _mm512_fnmadd_pd(rough, inverse, lane_splat(1));
  const Lane series = (0.3125 * error + 0.375) * error + 0.5;
  const __mmask8 nonzero = _mm512_cmp_pd_mask(a, lane_splat(0), _CMP_NEQ_UQ);
  return _mm512_maskz_fmadd_pd(nonzero, rough * error, series, rough);
}
#else
KERNEL_FN Lane lane_sqrt(Lane a) { return LANE_INTRINSIC(sqrt)(a); }
#endif
#if LANES == 8
/** For a positive, finite `a`; refined from an estimate, to one unit in the last place. */
KERNEL_FN Lane lane_inverse_root(Lane a) {
  const Lane rough = _mm512_rsqrt14_pd(a);
  const Lane error = _mm512_fnmadd_pd(a * rough, rough, lane_splat(1));
  return _mm512_fmadd_pd(rough * error, (0.3125 * error + 0.375) * error + 0.5, rough);
}
#endif
KERNEL_FN Lane lane_min(Lane a, Lane b) { return LANE_INTRINSIC(min)(a, b); }
KERNEL_FN Lane lane_max(Lane a, Lane b) { return LANE_INTRINSIC(max)(a, b); }
KERNEL_FN Lane lane_abs(Lane a) { return (Lane)((LaneMask)a & INT64_MAX); }
KERNEL_FN Lane lane_select(LaneMask mask, Lane a, Lane b) {
#if LANES == 8 && defined(__AVX512DQ__)
  return _mm512_mask_blend_pd(_mm512_movepi64_mask((__m512i)mask), b, a);
#elif LANES == 4
  return _mm256_blendv_pd(b, a, (Lane)mask);
#else
  return (Lane)((mask & (LaneMask)a) | (~mask & (LaneMask)b));
#endif
}
KERNEL_FN Lane lane_keep(LaneMask mask, Lane a) { return (Lane)(mask & (LaneMask)a); }
KERNEL_FN LaneMask lane_not(LaneMask mask) { return ~mask; }
/** Set in the first `count` lanes. */
KERNEL_FN LaneMask lane_first(int count) {
  static const double index[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  return lane_load(index) < (double)count;
}
KERNEL_FN bool lane_is_set(LaneMask mask, int lane) { return mask[lane] != 0; }

#endif

/* lane_inverse() and lane_over() are for divisors that are finite and not 0, or whose results are
 * masked out: GPUs give NaN for the others. */
#ifdef STOA_SIMT
#include "device/lane_simt.h"
#else
#define lane_inverse(a) (1.0 / (a))
#if LANES == 8 && !defined(__SSE4A__)
/** Refined as lane_sqrt() is, and good to two units in the last place. */
KERNEL_FN Lane lane_over(Lane a, Lane b) {
  const Lane rough = _mm512_rcp14_pd(b), error = _mm512_fnmadd_pd(b, rough, lane_splat(1));
  return a * _mm512_fmadd_pd(rough * error, (error + 1.0) * error + 1.0, rough);
}
#else
#define lane_over(a, b) ((a) / (b))
#endif
#if LANES < 8
#define lane_inverse_root(a) (1.0 / lane_sqrt(a))
#endif
#endif

/** a b + c, rounded in one way wherever it is inlined. Left to itself, a compiler fuses a product
 *  or not by what else uses it. */
KERNEL_FN Lane lane_fma(Lane a, Lane b, Lane c) {
#if LANES > 1 && defined(__FMA__)
  return LANE_INTRINSIC(fmadd)(a, b, c);
#elif LANES > 1 && defined(__aarch64__)
  return vfmaq_f64(c, a, b);
#elif LANES == 1 && defined(FP_FAST_FMA)
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

/* Whether lane_inverse_root() is quicker than a root and a divide side by side. */
#if LANES == 8 || defined(STOA_SIMT)
#define QUICK_INVERSE_ROOT true
#else
#define QUICK_INVERSE_ROOT false
#endif

/* Whether two quotients are quicker with one divide. Not on AMD's cores. */
#ifdef __SSE4A__
#define SHARE_DIVIDES false
#else
#define SHARE_DIVIDES true
#endif

KERNEL_FN bool lane_any(LaneMask mask) {
#if LANES == 8
  return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
#elif LANES > 1 && defined(__SSE2__)
  return LANE_INTRINSIC(movemask)((Lane)mask) != 0;
#else
  return lane_is_set(mask, 0) || lane_is_set(mask, LANES - 1);
#endif
}

/** Stores the first `count` lanes, or all if there are no more. */
KERNEL_FN void lane_store_first(double *to, Lane a, int count) {
  if (count >= LANES)
    lane_store(to, a);
  else
    for (int lane = 0; lane < count; lane++) to[lane] = lane_get(a, lane);
}

/** A vector is so many pairs of doubles; or a single double. */
enum { LANE_PAIRS = (LANES + 1) / 2 };

#if LANES >= 4
KERNEL_FN __m256d two_pairs(const double *const pairs[2], ptrdiff_t n) {
  return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(pairs[0] + n)),
                              _mm_loadu_pd(pairs[1] + n), 1);
}
#endif

/** Gathers each pair of lanes from `n` doubles past its own address. */
KERNEL_FN Lane lane_load_pairs(const double *const pairs[LANE_PAIRS], ptrdiff_t n) {
#if LANES == 8
  return _mm512_insertf64x4(_mm512_castpd256_pd512(two_pairs(pairs, n)), two_pairs(pairs + 2, n),
                            1);
#elif LANES == 4
  return two_pairs(pairs, n);
#else
  return lane_load(pairs[0] + n);
#endif
}

KERNEL_FN double lane_largest(Lane a) {
  double largest = lane_get(a, 0);
  for (int lane = 1; lane < LANES; lane++)
    if (lane_get(a, lane) > largest) largest = lane_get(a, lane);
  return largest;
}

KERNEL_FN double lane_total(Lane a) {
  double total = lane_get(a, 0);
  for (int lane = 1; lane < LANES; lane++) total += lane_get(a, lane);
  return total;
}

#endif
