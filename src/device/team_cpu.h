/* A team of one thread with vector lanes. Part of launch.h. */
#ifndef STOA_DEVICE_TEAM_CPU_H
#define STOA_DEVICE_TEAM_CPU_H

typedef struct {
  int group;
  double *shared;
} Team;

enum { TEAM_SHARED_DOUBLES = 12288 };

/** Counts a launch, and returns the scratch that stands for shared memory. */
double *cpu_begin_launch(Device *device, size_t shared_doubles);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names
#define KERNEL(name, Args)                                                                         \
  KERNEL_FN void name##_team(const Args *args, Team team);                                         \
  static void name(Device *device, LaunchShape shape, const void *args) {                          \
    const Args copy = *(const Args *)args;                                                         \
    double *shared = cpu_begin_launch(device, shape.shared_doubles);                               \
    for (int group = 0; group < shape.groups; group++) name##_team(&copy, (Team){group, shared});  \
  }                                                                                                \
  KERNEL_FN void name##_team(const Args *args, Team team)

#define TEAM_FOR(team, i, n) for (int i = ((void)(team), 0); i < (n); i++)
#define TEAM_FOR_BOX(team, i, j, k, nx, ny, nz)                                                    \
  TEAM_FOR (team, k, nz)                                                                           \
    for (int j = 0; j < (ny); j++)                                                                 \
      for (int i = 0; i < (nx); i++)
// NOLINTEND(bugprone-macro-parentheses)

KERNEL_FN bool team_leader(Team team) { return (void)team, true; }

KERNEL_FN void team_barrier(Team team) { (void)team; }
KERNEL_FN double team_max(Team team, double value) { return (void)team, value; }
KERNEL_FN double team_sum(Team team, double value) { return (void)team, value; }

KERNEL_FN void atomic_min_u64(uint64_t *target, uint64_t value) {
  if (value < *target) *target = value;
}

#endif
