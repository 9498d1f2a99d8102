/* Messages at the limits of MPI's counts and tags. They are only planned, so no memory is used. */
#include "../unit.h"
#include "comm/side.h"

#include <string.h>

enum { MEGACELLS = 1 << 20 };

/* Plans `pieces` boxes of 2^20 doubles for each of `peers` ranks. */
static Error plan(CommConfig config, int peers, int pieces, Message *last) {
  const Comm comm = {.rank = peers, .ranks = peers + 1, .config = config};
  Side side = {0};
  for (int i = 0; i < peers * pieces; i++)
    ARRAY_PUSH(
        &side.pieces,
        (Piece){.peer = i / pieces, .order = (uint64_t)i, .size = {1024, 1024, 1}, .nvar = 1});
  Error error = {0};
  side_form_messages(&side, &comm, &(ExchangeSetup){.nvar = 1}, &error);
  *last = side.messages.items[side.messages.count - 1];
  side_free(&side, NULL);
  return error;
}

static void assert_refused(Error error, const char *cure) {
  assert_int_equal(error.status, STATUS_BAD_INPUT);
  assert_non_null(strstr(error.message, cure));
}

static void a_message_just_short_of_16_gib_is_counted_in_an_int(void **state) {
  (void)state;
  Message message;
  assert_int_equal(plan((CommConfig){0}, 1, 2047, &message).status, STATUS_OK);
  assert_int_equal(message.count, (size_t)2047 * MEGACELLS);
  assert_in_range(message.capacity, message.count, INT32_MAX);
}

static void a_message_of_16_gib_is_refused_with_the_cure(void **state) {
  (void)state;
  Message message;
  assert_refused(plan((CommConfig){0}, 1, 2048, &message), "messages = per_boundary");
  const CommConfig cured = {.messages = MESSAGES_PER_BOUNDARY, .max_tag = 32767};
  assert_int_equal(plan(cured, 1, 2048, &message).status, STATUS_OK);
}

static void only_collectives_refuse_displacements_past_an_int(void **state) {
  (void)state;
  Message message;
  for (TransportKind kind = TRANSPORT_PERSISTENT; kind <= TRANSPORT_RMA; kind++) {
    const Error error = plan((CommConfig){.transport = kind}, 3, 1024, &message);
    if (kind == TRANSPORT_ALLTOALLV || kind == TRANSPORT_NEIGHBOR)
      assert_refused(error, "transport = persistent");
    else
      assert_int_equal(error.status, STATUS_OK);
  }
}

static void tags_count_per_peer_up_to_the_limit_and_never_wrap(void **state) {
  (void)state;
  const CommConfig config = {.messages = MESSAGES_PER_BOUNDARY, .max_tag = 32767};
  Message message;
  assert_int_equal(plan(config, 2, 32768, &message).status, STATUS_OK);
  assert_int_equal(message.tag, 32767);
  assert_refused(plan(config, 1, 32769, &message), "messages = per_rank");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_message_just_short_of_16_gib_is_counted_in_an_int),
      cmocka_unit_test(a_message_of_16_gib_is_refused_with_the_cure),
      cmocka_unit_test(only_collectives_refuse_displacements_past_an_int),
      cmocka_unit_test(tags_count_per_peer_up_to_the_limit_and_never_wrap)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
