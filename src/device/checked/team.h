/* A team as fibers that take turns on the host. Part of team_simt.h. */
#ifndef STOA_DEVICE_CHECKED_TEAM_H
#define STOA_DEVICE_CHECKED_TEAM_H

typedef struct Fibers Fibers;

typedef struct {
  int group, thread, threads;
  double *shared, *scratch;
  Fibers *fibers;
} Team;

typedef struct {
  const char *name;
  void (*run_thread)(const void *args, const Team *team);
  size_t args_bytes;
} CheckedKernel;

/** Copies `*args`, and borrows `kernel` for good. */
void checked_launch(Device *device, const CheckedKernel *kernel, LaunchShape shape,
                    const void *args);
/** The place in the source tells a kernel's barriers apart. */
void checked_barrier(Fibers *fibers, const char *file, int line);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declared names
#define KERNEL(name, Args)                                                                         \
  KERNEL_FN void name##_team(const Args *args, Team team);                                         \
  static void name##_thread(const void *args, const Team *team) { name##_team(args, *team); }      \
  static void name(Device *device, LaunchShape shape, const void *args) {                          \
    static const CheckedKernel kernel = {#name, name##_thread, sizeof(Args)};                      \
    checked_launch(device, &kernel, shape, args);                                                  \
  }                                                                                                \
  KERNEL_FN void name##_team(const Args *args, Team team)
#define DENSE_KERNEL(name, Args) KERNEL(name, Args)
// NOLINTEND(bugprone-macro-parentheses)

#define team_barrier(team) checked_barrier((team).fibers, __FILE__, __LINE__)

KERNEL_FN double *team_scratch(Team team) { return team.scratch; }

KERNEL_FN const void *kernel_args_anew(const void *args) { return args; }
KERNEL_FN int choice_anew(int choice) { return choice; }
KERNEL_FN double *in_device_memory(double *data) { return data; }
KERNEL_FN int index_anew(int index) { return index; }

KERNEL_FN void atomic_min_u64(uint64_t *target, uint64_t value) {
  if (value < *target) *target = value;
}

#endif
