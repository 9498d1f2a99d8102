/* How `*_kernels` files write a kernel once for every back end.
 *
 *   KERNEL(scale, ScaleArgs) { TEAM_FOR(team, i, args->n) args->rows[team.group][i] *= 2; }
 *   ...
 *   scale(device, launch_shape(rows, 128, 0), &args);
 *
 * A launch runs `groups` independent teams. A GPU's team is a thread block; a CPU's is one thread
 * with vector lanes. The arguments are copied by the launch; what they point to is device memory.
 */
#ifndef STOA_DEVICE_LAUNCH_H
#define STOA_DEVICE_LAUNCH_H

#include "device/launch_shape.h"

/* Each of these defines:
 *
 *   Team                 has `group`, and `shared`: memory that is undefined when the team starts
 *   TEAM_SHARED_DOUBLES  shared memory that a kernel can count on
 *   KERNEL
 *   DENSE_KERNEL         one with few enough registers for 16 warps on an NVIDIA multiprocessor,
 *                        or 12 wavefronts on an AMD compute unit
 *   in_device_memory     a pointer from a table, unchanged; the compiler learns where it points
 *   kernel_args_anew     the kernel's `args`, unchanged; but the compiler must derive again what
 *                        it had derived from them, rather than hold that in registers
 *   choice_anew          likewise for a number that is tested often: on AMD, each test that is
 *                        moved out of a loop takes two scalar registers
 *   TEAM_FOR, TEAM_FOR_BOX  loops whose iterations the team shares, in no particular order
 *   team_leader, atomic_min_u64
 *   team_barrier, team_max, team_sum  for all of a team's threads; all get the result */
#if defined(__CUDACC__) || defined(__HIPCC__) || defined(STOA_CHECKED)
#include "device/team_simt.h"
#else
#include "device/team_cpu.h"
#endif

#endif
