/* Poisons, sums and checks messages in device memory. Nothing here is collective. */
#ifndef STOA_COMM_VERIFY_KERNELS_H
#define STOA_COMM_VERIFY_KERNELS_H

#include "device/device.h"

/** The bits of a message: `count` words, and then their sum. */
typedef struct {
  uint64_t *words;
  int count;
} VerifySpan;

typedef enum { VERIFY_POISON, VERIFY_SEAL, VERIFY_CHECK } VerifyStep;
enum { SPAN_SOUND, SPAN_DAMAGED, SPAN_POISONED };

typedef struct {
  const VerifySpan *spans;
  int *verdicts; /* VERIFY_CHECK writes one for each span */
  uint64_t salt;
  VerifyStep step;
} VerifyArgs;

/** Queues one launch. */
void verify_spans(Device *device, const VerifyArgs *args, int count);

#endif
