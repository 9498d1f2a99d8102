#include "comm/verify.h"

#include "comm/verify_kernels.h"

static void add_spans(WorkList *spans, const MessageList *messages) {
  for (size_t i = 0; i < messages->count; i++) {
    const Message *message = &messages->items[i];
    *WORKLIST_ADD(spans, 0, VerifySpan) =
        (VerifySpan){(uint64_t *)message_on_device(message), (int)message->count - VERIFY_DOUBLES};
  }
}

Status verifier_plan(Verifier *verifier, Error *error) {
  const Transport *transport = verifier->transport;
  Device *device = transport->comm->device;
  worklist_clear(&verifier->spans);
  add_spans(&verifier->spans, transport->receives);
  add_spans(&verifier->spans, transport->sends);
  TRY(worklist_upload(&verifier->spans, device, error));
  return device_reserve(device, transport->receives->count * sizeof(int), &verifier->verdicts,
                        error);
}

static void run(const Verifier *verifier, VerifyStep step, size_t first, size_t count) {
  if (count == 0) return;
  const VerifyArgs args = {(const VerifySpan *)verifier->spans.copy.data + first,
                           verifier->verdicts.data, verifier->exchanges, step};
  verify_spans(verifier->transport->comm->device, &args, (int)count);
}

void verifier_poison(Verifier *verifier) {
  verifier->exchanges++;
  run(verifier, VERIFY_POISON, 0, verifier->spans.count);
}

void verifier_seal(const Verifier *verifier) {
  const Transport *transport = verifier->transport;
  run(verifier, VERIFY_SEAL, transport->receives->count, transport->sends->count);
}

static void check_receives(const Verifier *verifier, Error *error) {
  const Comm *comm = verifier->transport->comm;
  const MessageList *receives = verifier->transport->receives;
  int *verdicts = NEW(int, receives->count);
  run(verifier, VERIFY_CHECK, 0, receives->count);
  device_download(comm->device, verdicts, verifier->verdicts.data, receives->count * sizeof(int));
  device_sync(comm->device);
  for (size_t i = 0; i < receives->count; i++) {
    if (verdicts[i] == SPAN_SOUND) continue;
    const Message *message = &receives->items[i];
    error_set(error, STATUS_FAILED,
              "verify: the message to rank %d from peer rank %d (tag %d, %zu bytes in %s memory) "
              "%s, in phase %s",
              comm->rank, message->peer, message->tag, message->count * sizeof(double),
              message->staged ? "host" : "device",
              verdicts[i] == SPAN_POISONED ? "was not written to its end" : "has a wrong checksum",
              phase_name(comm->perf->phase));
  }
  free(verdicts);
}

void verifier_check(const Verifier *verifier) {
  const Transport *transport = verifier->transport;
  Error error = {0};
  if (transport->receives->count > 0) check_receives(verifier, &error);
  if (world_agree(comm_world(transport->comm), &error) != STATUS_OK)
    error_set(transport->comm->error, error.status, "%s", error.message);
}

void verifier_free(Verifier *verifier) {
  worklist_free(&verifier->spans, verifier->transport->comm->device);
  device_free(verifier->transport->comm->device, &verifier->verdicts);
}
