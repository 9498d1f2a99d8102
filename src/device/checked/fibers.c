/* A fiber is a stack. It runs threads to their end, one after another, until one stops at a
 * barrier; the next fiber then takes over. So a kernel without barriers never switches. */
#undef _FORTIFY_SOURCE /* its longjmp refuses to change stacks */
#include "device/checked/fibers.h"

#include "base/alloc.h"
#include "device/backend.h"
#include "device/checked/poison.h"

#include <setjmp.h>
#include <ucontext.h>

enum {
  STACK_BYTES = (64 << 10) + 320, /* staggered, or all stacks would share a few cache sets */
  GUARD_DOUBLES = 64,
  RETURNED = -1 /* in place of a barrier's line */
};

typedef struct {
  jmp_buf resume;
  Team team;
} Fiber;

struct Fibers {
  Fiber fibers[TEAM_MOST_THREADS];
  char *stacks;
  jmp_buf host;
  uint64_t random;
  const CheckedKernel *kernel;
  const void *args;
  Team team;
  /* A round takes every thread to its next barrier. The first hands out threads in `order`; in the
   * later ones each thread has a fiber, and it is those that run in `order`. */
  int order[TEAM_MOST_THREADS];
  int turn, fiber; /* the one that is running */
  bool first_round;
  int goal;         /* where the round's first thread stopped */
  const char *file; /* of the latest barrier */
  double scratch[TEAM_SCRATCH_DOUBLES];
  double shared[GUARD_DOUBLES + TEAM_SHARED_DOUBLES + GUARD_DOUBLES];
};

static void shuffle(Fibers *fibers, int *order, int count) {
  uint64_t state = fibers->random;
  for (int i = 0; i < count; i++) {
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    const int j = (int)((state >> 32) * (uint64_t)(i + 1) >> 32);
    order[i] = order[j];
    order[j] = i;
  }
  fibers->random = state;
}

/* swapcontext() would cost a system call each time. */
static void switch_stack(jmp_buf from, jmp_buf to) {
  if (_setjmp(from) == 0) _longjmp(to, 1);
}

/* The running thread has stopped at `line`. Returns when its fiber is needed again. */
static void pass_turn(Fibers *fibers, int line) {
  if (fibers->turn == 0) fibers->goal = line;
  if (line != fibers->goal)
    device_abort("in kernel %s, the threads of a team do not all reach the barrier at %s:%d",
                 fibers->kernel->name, fibers->file, line == RETURNED ? fibers->goal : line);
  Fiber *self = &fibers->fibers[fibers->fiber];
  if (++fibers->turn == fibers->team.threads) {
    switch_stack(self->resume, fibers->host);
  } else if (!fibers->first_round || line != RETURNED) {
    fibers->fiber = fibers->first_round ? fibers->turn : fibers->order[fibers->turn];
    switch_stack(self->resume, fibers->fibers[fibers->fiber].resume);
  }
}

void checked_barrier(Fibers *fibers, const char *file, int line) {
  fibers->file = file;
  pass_turn(fibers, line);
}

/* makecontext() passes only ints. */
static void fiber_main(unsigned high, unsigned low) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Fibers *const fibers = (Fibers *)(uintptr_t)((uint64_t)high << 32 | low);
  Fiber *const self = &fibers->fibers[fibers->fiber];
  switch_stack(self->resume, fibers->host);
  for (;;) {
    self->team = fibers->team;
    self->team.thread = fibers->order[fibers->turn];
    fibers->kernel->run_thread(fibers->args, &self->team);
    pass_turn(fibers, RETURNED);
  }
}

static void start_fiber(Fibers *fibers) {
  const uint64_t address = (uintptr_t)fibers;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fibers->stacks + (size_t)fibers->fiber * STACK_BYTES;
  context.uc_stack.ss_size = STACK_BYTES;
  context.uc_link = NULL;
  makecontext(&context, (void (*)(void))fiber_main, 2, (unsigned)(address >> 32),
              (unsigned)address);
  if (_setjmp(fibers->host) == 0) setcontext(&context);
}

Fibers *fibers_create(uint64_t seed) {
  Fibers *fibers = NEW(Fibers, 1);
  fibers->random = seed;
  fibers->stacks = alloc_array(TEAM_MOST_THREADS, STACK_BYTES);
  for (fibers->fiber = 0; fibers->fiber < TEAM_MOST_THREADS; fibers->fiber++) start_fiber(fibers);
  return fibers;
}

void fibers_destroy(Fibers *fibers) {
  free(fibers->stacks);
  free(fibers);
}

static void run_team(Fibers *fibers) {
  fibers->first_round = true;
  do {
    shuffle(fibers, fibers->order, fibers->team.threads);
    fibers->turn = 0;
    fibers->fiber = fibers->first_round ? 0 : fibers->order[0];
    switch_stack(fibers->host, fibers->fibers[fibers->fiber].resume);
    fibers->first_round = false;
  } while (fibers->goal != RETURNED);
}

void fibers_run(Fibers *fibers, const CheckedKernel *kernel, LaunchShape shape, const void *args) {
  double *shared = fibers->shared + GUARD_DOUBLES;
  const size_t guard_bytes = GUARD_DOUBLES * sizeof(double);
  int *groups = NEW(int, shape.groups);
  shuffle(fibers, groups, shape.groups);
  fibers->kernel = kernel;
  fibers->args = args;
  poison(fibers->shared, sizeof fibers->shared);
  for (int i = 0; i < shape.groups; i++) {
    fibers->team = (Team){groups[i], 0, shape.threads, shared, fibers->scratch, fibers};
    poison(shared, shape.shared_doubles * sizeof(double));
    poison(fibers->scratch, sizeof fibers->scratch);
    run_team(fibers);
  }
  free(groups);
  if (!is_poisoned(fibers->shared, guard_bytes) ||
      !is_poisoned(shared + shape.shared_doubles, guard_bytes))
    device_abort("kernel %s wrote outside its shared memory", kernel->name);
}
