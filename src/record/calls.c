/* The MPI calls that are recorded. sized_calls.h has those that MPI 4 also has with large counts.
 */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT
#include "record/wrap.h"

#include <stdlib.h>

static int opened(int result) {
  if (result == MPI_SUCCESS) tally_open();
  return result;
}

#define LIFETIME(prefix)                                                                           \
  EXPORTED int prefix##_Init(int *argc, char ***argv) {                                            \
    tally_check_library();                                                                         \
    return opened(NEXT(prefix##_Init)(argc, argv));                                                \
  }                                                                                                \
  EXPORTED int prefix##_Init_thread(int *argc, char ***argv, int wanted, int *provided) {          \
    tally_check_library();                                                                         \
    return opened(NEXT(prefix##_Init_thread)(argc, argv, wanted, provided));                       \
  }                                                                                                \
  EXPORTED int prefix##_Finalize(void) { return tally_finalize(NEXT(prefix##_Finalize)); }         \
  EXPORTED int prefix##_Pcontrol(const int level, ...) {                                           \
    if (level == 0 || level == 1) tally_pause(level == 0);                                         \
    return MPI_SUCCESS;                                                                            \
  }

LIFETIME(MPI)
LIFETIME(PMPI)

static int alive(int count, const MPI_Request *requests) {
  int found = 0;
  for (int i = 0; requests && i < count; i++) found += requests[i] != MPI_REQUEST_NULL;
  return found;
}

static int own_rank(MPI_Comm comm) {
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  return rank;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements
// clang-format off
#define NEW_REQUEST tally_requests(1)
#define NEW_PERSISTENT NEW_REQUEST; tally_persistent(&visit, *request)
#define SEND(data, count, type) \
  if (peer != MPI_PROC_NULL) \
    tally_message(&visit, members_peer(comm, peer), &(const void *){data}, count, type)
#define ACCESS(data, count, type) \
  if (peer != MPI_PROC_NULL) \
    tally_message(&visit, members_target(win, peer), &(const void *){data}, count, type)
/* A request has ended when its handle has become null. */
#define COMPLETES(call, n, ...) \
  WRAP(call, (__VA_ARGS__), const int before = alive(n, request), \
       tally_requests(alive(n, request) - before))
#define TIMED(call, ...) WRAP(call, (__VA_ARGS__), , )

COMPLETES(Wait, 1, request, status)
COMPLETES(Waitall, n, n, request, status)
COMPLETES(Waitany, n, n, request, which, status)
COMPLETES(Waitsome, n, n, request, flag, which, status)
COMPLETES(Test, 1, request, flag, status)
COMPLETES(Testall, n, n, request, flag, status)
COMPLETES(Testany, n, n, request, which, flag, status)
COMPLETES(Testsome, n, n, request, flag, which, status)
WRAP(Start, (request), , tally_start(&visit, *request))
WRAP(Startall, (n, request), , for (int i = 0; i < n; i++) tally_start(&visit, request[i]))
WRAP(Request_free, (request), if (request) tally_free(*request), tally_requests(-1))
TIMED(Request_get_status, handle, flag, status)
TIMED(Cancel, request)
TIMED(Probe, source, tag, comm, status)
TIMED(Iprobe, source, tag, comm, flag, status)
TIMED(Mprobe, source, tag, comm, message, status)
TIMED(Improbe, source, tag, comm, flag, message, status)
WRAP(Barrier, (comm), , tally_collective(&visit, comm, 0))
WRAP(Ibarrier, (comm, request), , NEW_REQUEST; tally_collective(&visit, comm, 0))

TIMED(Type_commit, new_type)
TIMED(Type_free, new_type)
TIMED(Comm_dup, comm, new_comm)
WRAP(Comm_idup, (comm, new_comm, request), , NEW_REQUEST)
TIMED(Comm_create, comm, group, new_comm)
TIMED(Comm_split, comm, n, m, new_comm)
TIMED(Comm_split_type, comm, n, m, info, new_comm)
TIMED(Cart_create, comm, n, list1, list2, mode, new_comm)
TIMED(Dist_graph_create_adjacent, comm, n, list1, list2, m, list3, list4, info, mode, new_comm)
WRAP(Comm_free, (new_comm), , members_forget())
WRAP(Comm_disconnect, (new_comm), , members_forget())

WRAP(Win_free, (new_win), , members_forget())
TIMED(Win_create_dynamic, info, comm, new_win)
TIMED(Win_fence, mode, win)
TIMED(Win_post, group, mode, win)
TIMED(Win_start, group, mode, win)
TIMED(Win_complete, win)
TIMED(Win_wait, win)
TIMED(Win_test, win, flag)
TIMED(Win_lock, n, peer, mode, win)
TIMED(Win_unlock, peer, win)
TIMED(Win_lock_all, mode, win)
TIMED(Win_unlock_all, win)
TIMED(Win_flush, peer, win)
TIMED(Win_flush_all, win)
TIMED(Win_flush_local, peer, win)
TIMED(Win_flush_local_all, win)
WRAP(Fetch_and_op, (data, into, type, peer, offset, op, win), , ACCESS(into, 1, type))
WRAP(Compare_and_swap, (data, compared, into, type, peer, offset, win), , ACCESS(into, 1, type))

/* Wrapped also so that the messages of MPI-IO itself are not taken for the program's. */
TIMED(File_open, comm, path, mode, info, new_file)
TIMED(File_close, new_file)
TIMED(File_set_view, file, position, type, into_type, path, info)
TIMED(File_set_size, file, position)
TIMED(File_set_info, file, info)
TIMED(File_set_atomicity, file, mode)
TIMED(File_preallocate, file, position)
TIMED(File_sync, file)

#define COUNT int
#define PLACE int
#define SIZED(call, ...) WRAP(call, __VA_ARGS__)
#include "record/sized_calls.h"

#if MPI_VERSION >= 4
WRAP(Barrier_init, (comm, info, request), , NEW_PERSISTENT; tally_collective(&visit, comm, 0))
WRAP(Psend_init, (data, n, part_count, type, peer, tag, comm, info, request), ,
     NEW_PERSISTENT; SEND(data, n * part_count, type))
WRAP(Precv_init, (into, n, part_count, type, source, tag, comm, info, request), , NEW_REQUEST)

#undef COUNT
#undef PLACE
#undef SIZED
#define COUNT MPI_Count
#define PLACE MPI_Aint
#define SIZED(call, ...) WRAP_SYMBOL(call##_c, #call, __VA_ARGS__)
#include "record/sized_calls.h"
#endif
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
