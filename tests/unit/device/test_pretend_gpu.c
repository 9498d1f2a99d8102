#include "../unit.h"

#include "base/alloc.h"
#include "device/lane.h"
#include "device/launch.h"
#include "device/staging.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TEAMS = 8, THREADS = 192, VALUES = TEAMS * THREADS };

typedef enum {
  TAKE_TICKETS,
  READ_SHARED,
  REDUCE,
  SKIP_BARRIER,
  OVERRUN_SHARED,
  OVERRUN_ALLOCATION,
  FOLLOW_POISON,
  TOO_MUCH_SHARED
} Task;

typedef struct {
  Task task;
  double *values; /* one for each thread, then a counter */
} TaskArgs;

KERNEL(perform, TaskArgs) {
  double *own = &args->values[team.group * THREADS + team.thread];
  switch (args->task) {
  case TAKE_TICKETS:
    team_barrier(team);
    *own = args->values[VALUES]++;
    break;
  case READ_SHARED:
    *own = team.shared[team.thread];
    team.shared[team.thread] = 1;
    break;
  case REDUCE:
    *own = team_sum(team, team.thread);
    *own += 1e6 * team_max(team, -abs(team.thread - 100) + team.group);
    break;
  case SKIP_BARRIER:
    if (team.thread != 5) team_barrier(team);
    break;
  case OVERRUN_SHARED: team.shared[team.thread + 1] = 1; break;
  case OVERRUN_ALLOCATION: args->values[VALUES + 40] = 1; break;
  default: **(double **)own = 1; break;
  }
}

typedef struct {
  Device *device;
  DeviceMemory memory;
  double values[VALUES + 1];
} Rig;

static int open_rig(void **state) {
  Rig *rig = *state = NEW(Rig, 1);
  Error error = {0};
  return device_create(&(DeviceRequest){.node_ranks = 1}, &rig->device, &error) ||
         device_alloc(rig->device, MEMORY_DEVICE, sizeof rig->values, "test", &rig->memory, &error);
}

static int close_rig(void **state) {
  Rig *rig = *state;
  device_free(rig->device, &rig->memory);
  device_destroy(rig->device);
  free(rig);
  return 0;
}

static void queue_task(Rig *rig, Task task) {
  const size_t shared = task == TOO_MUCH_SHARED ? TEAM_SHARED_DOUBLES + 1 : THREADS;
  perform(rig->device, launch_shape(TEAMS, THREADS, shared), &(TaskArgs){task, rig->memory.data});
}

static void fetch(Rig *rig) {
  device_download(rig->device, rig->values, rig->memory.data, sizeof rig->values);
  device_sync(rig->device);
}

static void new_memory_is_nan_even_where_it_was_used_before(void **state) {
  Rig *rig = *state;
  const void *address = rig->memory.data;
  queue_task(rig, REDUCE);
  device_free(rig->device, &rig->memory);
  device_alloc(rig->device, MEMORY_DEVICE, sizeof rig->values, "test", &rig->memory, &(Error){0});
  assert_ptr_equal(rig->memory.data, address);
  fetch(rig);
  for (int i = 0; i <= VALUES; i++) assert_true(isnan(rig->values[i]));
}

static void shared_memory_is_nan_for_every_team(void **state) {
  Rig *rig = *state;
  device_upload(rig->device, rig->memory.data, rig->values, sizeof rig->values);
  queue_task(rig, READ_SHARED);
  fetch(rig);
  for (int i = 0; i < VALUES; i++) assert_true(isnan(rig->values[i]));
}

static void copies_happen_at_the_sync(void **state) {
  Rig *rig = *state;
  double source = 1, target = 0;
  device_upload(rig->device, rig->memory.data, &source, sizeof source);
  device_download(rig->device, &target, rig->memory.data, sizeof target);
  source = 2;
  assert_true(target == 0);
  device_sync(rig->device);
  assert_true(target == 2);
}

static void threads_and_teams_each_run_once_in_a_shuffled_order(void **state) {
  Rig *rig = *state;
  device_upload(rig->device, rig->memory.data, rig->values, sizeof rig->values);
  queue_task(rig, TAKE_TICKETS);
  fetch(rig);
  assert_true(rig->values[VALUES] == VALUES);
  int thread_descents = 0, team_descents = 0;
  for (int i = 1; i < VALUES; i++)
    *(i % THREADS ? &thread_descents : &team_descents) += rig->values[i] < rig->values[i - 1];
  assert_in_range(thread_descents, VALUES * 4 / 10, VALUES * 6 / 10);
  assert_in_range(team_descents, 1, TEAMS - 2);
}

static void reductions_reach_every_thread(void **state) {
  Rig *rig = *state;
  queue_task(rig, REDUCE);
  fetch(rig);
  for (int i = 0; i < VALUES; i++) {
    const int team = i / THREADS;
    assert_true(rig->values[i] == 0.5 * THREADS * (THREADS - 1) + 1e6 * team);
  }
}

static void assert_ends_the_process(Task task, const char *message) {
  int ends[2], status = 0;
  assert_int_equal(pipe(ends), 0);
  if (fork() == 0) {
    dup2(ends[1], STDERR_FILENO);
    void *rig = NULL;
    open_rig(&rig);
    queue_task(rig, task);
    _exit(close_rig(&rig));
  }
  close(ends[1]);
  wait(&status);
  char text[256] = "";
  assert_true(read(ends[0], text, sizeof text - 1) > 0);
  close(ends[0]);
  assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
  assert_non_null(strstr(text, message));
}

static void a_kernel_that_breaks_a_rule_is_named(void **state) {
  (void)state;
  assert_ends_the_process(SKIP_BARRIER, "perform, the threads of a team do not all reach");
  assert_ends_the_process(OVERRUN_SHARED, "perform wrote outside its shared memory");
  assert_ends_the_process(OVERRUN_ALLOCATION, "wrote past the end");
  assert_ends_the_process(FOLLOW_POISON, "illegal address in kernel perform");
  assert_ends_the_process(TOO_MUCH_SHARED, "perform asks for");
}

static void a_staged_upload_takes_its_values_at_once_whatever_its_size(void **state) {
  Rig *rig = *state;
  const size_t count = STAGING_BYTES / sizeof(double) + 3, bytes = count * sizeof(double);
  DeviceMemory memory;
  assert_int_equal(device_alloc(rig->device, MEMORY_DEVICE, bytes, "test", &memory, &(Error){0}),
                   STATUS_OK);
  double *values = NEW(double, count);
  for (size_t i = 0; i < count; i++) values[i] = (double)i;
  staging_upload(rig->device, memory.data, values, bytes);
  assert_int_equal(device_stats(rig->device)->syncs, 1);
  memset(values, 0, bytes);
  device_download(rig->device, values, memory.data, bytes);
  device_free(rig->device, &memory);
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) wrong += values[i] != (double)i;
  assert_int_equal(wrong, 0);
  free(values);
}

static void inverses_and_roots_are_good_to_the_last_place(void **state) {
  (void)state;
  double a = 1e-290;
  for (int i = 0; i < 100000; i++) {
    assert_true(fabsl(lane_inverse(-a) * (long double)a + 1) <= DBL_EPSILON);
    assert_true(fabsl(lane_sqrt(a) / sqrtl(a) - 1) <= DBL_EPSILON);
    a *= 1.0135;
  }
  assert_true(a > 1e290 && lane_sqrt(0) == 0 && isnan(lane_sqrt(-1)) && lane_over(0, 3) == 0);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_RIG(new_memory_is_nan_even_where_it_was_used_before),
      WITH_RIG(shared_memory_is_nan_for_every_team),
      WITH_RIG(copies_happen_at_the_sync),
      WITH_RIG(threads_and_teams_each_run_once_in_a_shuffled_order),
      WITH_RIG(reductions_reach_every_thread),
      WITH_RIG(a_staged_upload_takes_its_values_at_once_whatever_its_size),
      cmocka_unit_test(inverses_and_roots_are_good_to_the_last_place),
      cmocka_unit_test(a_kernel_that_breaks_a_rule_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
