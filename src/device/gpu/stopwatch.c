#include "device/gpu/stopwatch.h"

static void record(Stopwatch *watch) {
  if (watch->recorded == watch->marks.count) {
    Mark mark = {0};
    GPU_CALL(EventCreate, &mark.event);
    ARRAY_PUSH(&watch->marks, mark);
  }
  Mark *mark = &watch->marks.items[watch->recorded++];
  mark->phase = -1;
  GPU_CALL(EventRecord, mark->event, watch->stream);
}

void stopwatch_start(Stopwatch *watch, int phase) {
  if (watch->running) return;
  if (!watch->just_stopped) record(watch);
  watch->marks.items[watch->recorded - 1].phase = phase;
  watch->running = true;
}

void stopwatch_stop(Stopwatch *watch) {
  if (watch->running) record(watch);
  watch->just_stopped = watch->running;
  watch->running = false;
}

void stopwatch_read(Stopwatch *watch, double waited, Device *device) {
  for (size_t i = watch->recorded; i-- > 0;) {
    const Mark *mark = &watch->marks.items[i];
    if (mark->phase < 0) continue;
    float milliseconds = 0;
    GPU_CALL(EventElapsedTime, &milliseconds, mark->event, mark[1].event);
    const double lap = 1e-3 * milliseconds, share = LESSER(lap, waited);
    device->seconds[mark->phase] += lap;
    device->waits[mark->phase] += share;
    waited -= share;
  }
  watch->recorded = 0;
  watch->just_stopped = false;
}

void stopwatch_free(Stopwatch *watch) {
  for (size_t i = 0; i < watch->marks.count; i++)
    GPU_CALL(EventDestroy, watch->marks.items[i].event);
  free(watch->marks.items);
}
