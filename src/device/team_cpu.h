/* A team of one thread with vector lanes. Part of launch.h. */
#ifndef STOA_DEVICE_TEAM_CPU_H
#define STOA_DEVICE_TEAM_CPU_H

typedef struct {
  int group;
  int first, end; /* the groups that its thread runs */
  double *shared;
} Team;

enum { TEAM_SHARED_DOUBLES = 12288 };

/** Runs the groups of `team`'s thread. */
typedef void CpuKernel(const void *args, Team team);
void cpu_launch(Device *device, CpuKernel *kernel, LaunchShape shape, const void *args);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names
#define KERNEL(name, Args)                                                                         \
  KERNEL_FN void name##_team(const Args *args, Team team);                                         \
  static void name##_groups(const void *args, Team team) {                                         \
    const Args copy = *(const Args *)args;                                                         \
    for (; team.group < team.end; team.group++) name##_team(&copy, team);                          \
  }                                                                                                \
  static void name(Device *device, LaunchShape shape, const void *args) {                          \
    cpu_launch(device, name##_groups, shape, args);                                                \
  }                                                                                                \
  KERNEL_FN void name##_team(const Args *args, Team team)

#define DENSE_KERNEL(name, Args) KERNEL(name, Args)

#define TEAM_FOR(team, i, n) for (int i = ((void)(team), 0); i < (n); i++)
#define TEAM_FOR_BOX(team, i, j, k, nx, ny, nz)                                                    \
  TEAM_FOR (team, k, nz)                                                                           \
    for (int j = 0; j < (ny); j++)                                                                 \
      for (int i = 0; i < (nx); i++)
// NOLINTEND(bugprone-macro-parentheses)

#define NOINLINE __attribute__((noinline))

/** Keeps the compiler from giving each variable a pointer of its own, for which it has no room. */
KERNEL_FN const double *opaque(const double *at) {
  __asm__("" : "+r"(at));
  return at;
}

KERNEL_FN bool team_leader(Team team) { return (void)team, true; }

KERNEL_FN const void *kernel_args_anew(const void *args) { return args; }
KERNEL_FN int choice_anew(int choice) { return choice; }
KERNEL_FN double *in_device_memory(double *data) { return data; }

KERNEL_FN void team_barrier(Team team) { (void)team; }
KERNEL_FN double team_max(Team team, double value) { return (void)team, value; }
KERNEL_FN double team_sum(Team team, double value) { return (void)team, value; }

KERNEL_FN void atomic_min_u64(uint64_t *target, uint64_t value) {
  uint64_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED))
    continue;
}

#endif
