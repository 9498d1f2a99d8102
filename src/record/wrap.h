/* WRAP(Call, (arguments), before, after) defines MPI_Call and PMPI_Call. Each passes the call to
 * the next library that has that name, so other PMPI tools keep working. The second is for Fortran,
 * whose bindings call it directly. `before` is a statement; `after` runs if the call succeeded.
 *
 * An argument's name gives its type. COUNT and PLACE are int, or MPI 4's large types. */
#ifndef STOA_RECORD_WRAP_H
#define STOA_RECORD_WRAP_H

#include "record/tally.h"

#include <dlfcn.h>

// clang-format off
#define TYPE_OF_data const void *
#define TYPE_OF_compared const void *
#define TYPE_OF_into void *
#define TYPE_OF_count COUNT
#define TYPE_OF_room COUNT
#define TYPE_OF_target_count COUNT
#define TYPE_OF_part_count MPI_Count
#define TYPE_OF_counts const COUNT *
#define TYPE_OF_rooms const COUNT *
#define TYPE_OF_places const PLACE *
#define TYPE_OF_into_places const PLACE *
#define TYPE_OF_offsets const MPI_Aint *
#define TYPE_OF_into_offsets const MPI_Aint *
#define TYPE_OF_offset MPI_Aint
#define TYPE_OF_unit PLACE
#define TYPE_OF_type MPI_Datatype
#define TYPE_OF_into_type MPI_Datatype
#define TYPE_OF_target_type MPI_Datatype
#define TYPE_OF_types const MPI_Datatype *
#define TYPE_OF_into_types const MPI_Datatype *
#define TYPE_OF_new_type MPI_Datatype *
#define TYPE_OF_peer int
#define TYPE_OF_source int
#define TYPE_OF_root int
#define TYPE_OF_tag int
#define TYPE_OF_into_tag int
#define TYPE_OF_n int
#define TYPE_OF_m int
#define TYPE_OF_mode int
#define TYPE_OF_flag int *
#define TYPE_OF_which int *
#define TYPE_OF_list1 const int *
#define TYPE_OF_list2 const int *
#define TYPE_OF_list3 const int *
#define TYPE_OF_list4 const int *
#define TYPE_OF_path const char *
#define TYPE_OF_op MPI_Op
#define TYPE_OF_info MPI_Info
#define TYPE_OF_group MPI_Group
#define TYPE_OF_comm MPI_Comm
#define TYPE_OF_new_comm MPI_Comm *
#define TYPE_OF_win MPI_Win
#define TYPE_OF_new_win MPI_Win *
#define TYPE_OF_file MPI_File
#define TYPE_OF_new_file MPI_File *
#define TYPE_OF_position MPI_Offset
#define TYPE_OF_request MPI_Request *
#define TYPE_OF_handle MPI_Request
#define TYPE_OF_message MPI_Message *
#define TYPE_OF_status MPI_Status *

#define TYPED_1(a) TYPE_OF_##a a
#define TYPED_2(a, ...) TYPED_1(a), TYPED_1(__VA_ARGS__)
#define TYPED_3(a, ...) TYPED_1(a), TYPED_2(__VA_ARGS__)
#define TYPED_4(a, ...) TYPED_1(a), TYPED_3(__VA_ARGS__)
#define TYPED_5(a, ...) TYPED_1(a), TYPED_4(__VA_ARGS__)
#define TYPED_6(a, ...) TYPED_1(a), TYPED_5(__VA_ARGS__)
#define TYPED_7(a, ...) TYPED_1(a), TYPED_6(__VA_ARGS__)
#define TYPED_8(a, ...) TYPED_1(a), TYPED_7(__VA_ARGS__)
#define TYPED_9(a, ...) TYPED_1(a), TYPED_8(__VA_ARGS__)
#define TYPED_10(a, ...) TYPED_1(a), TYPED_9(__VA_ARGS__)
#define TYPED_11(a, ...) TYPED_1(a), TYPED_10(__VA_ARGS__)
#define TYPED_12(a, ...) TYPED_1(a), TYPED_11(__VA_ARGS__)
#define TYPED_13(a, ...) TYPED_1(a), TYPED_12(__VA_ARGS__)
#define FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n
#define TYPED(...)                                                                                 \
  FOURTEENTH(__VA_ARGS__, TYPED_13, TYPED_12, TYPED_11, TYPED_10, TYPED_9, TYPED_8, TYPED_7,       \
             TYPED_6, TYPED_5, TYPED_4, TYPED_3, TYPED_2, TYPED_1, )(__VA_ARGS__)
// clang-format on

#define LIST(...) __VA_ARGS__
#define EXPORTED __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists and statements
/** The definition of `symbol` that this library hides. */
#define NEXT(symbol)                                                                               \
  __extension__({                                                                                  \
    static void *_Atomic found;                                                                    \
    if (!found) found = dlsym(RTLD_NEXT, #symbol);                                                 \
    (__typeof__(&symbol))(void *)found;                                                            \
  })

#define WRAP_SYMBOL(symbol, name, arguments, before, after)                                        \
  static int pass_##symbol(int (*next)(TYPED arguments), TYPED arguments) {                        \
    static Row *row;                                                                               \
    Visit visit;                                                                                   \
    if (!visit_begin(&visit, &row, name)) return next arguments;                                   \
    before;                                                                                        \
    const int result = next arguments;                                                             \
    visit_returned(&visit);                                                                        \
    if (result == MPI_SUCCESS) {                                                                   \
      after;                                                                                       \
    }                                                                                              \
    visit_end(&visit);                                                                             \
    return result;                                                                                 \
  }                                                                                                \
  EXPORTED int MPI_##symbol(TYPED arguments) {                                                     \
    return pass_##symbol(NEXT(MPI_##symbol), LIST arguments);                                      \
  }                                                                                                \
  EXPORTED int PMPI_##symbol(TYPED arguments) {                                                    \
    return pass_##symbol(NEXT(PMPI_##symbol), LIST arguments);                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define WRAP(call, ...) WRAP_SYMBOL(call, #call, __VA_ARGS__)

#endif
