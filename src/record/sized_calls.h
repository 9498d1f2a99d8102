/* The calls that take counts. calls.c includes this once for each type of count, and defines
 * SIZED, which is WRAP for that type. */

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements
// clang-format off
#define SENDS(blocking, immediate) \
  SIZED(blocking, (data, count, type, peer, tag, comm), , SEND(data, count, type)) \
  SIZED(immediate, (data, count, type, peer, tag, comm, request), , \
        NEW_REQUEST; SEND(data, count, type)) \
  SIZED(blocking##_init, (data, count, type, peer, tag, comm, request), , \
        NEW_PERSISTENT; SEND(data, count, type))

SENDS(Send, Isend)
SENDS(Ssend, Issend)
SENDS(Bsend, Ibsend)
SENDS(Rsend, Irsend)
SIZED(Recv, (into, room, type, source, tag, comm, status), , )
SIZED(Irecv, (into, room, type, source, tag, comm, request), , NEW_REQUEST)
SIZED(Recv_init, (into, room, type, source, tag, comm, request), , NEW_REQUEST)
SIZED(Mrecv, (into, room, type, message, status), , )
SIZED(Imrecv, (into, room, type, message, request), , NEW_REQUEST)

#define SWAP data, count, type, peer, tag, into, room, into_type, source, into_tag, comm
#define REPLACE into, count, type, peer, tag, source, into_tag, comm
SIZED(Sendrecv, (SWAP, status), , SEND(data, count, type))
SIZED(Sendrecv_replace, (REPLACE, status), , SEND(into, count, type))
#if MPI_VERSION >= 4
SIZED(Isendrecv, (SWAP, request), , NEW_REQUEST; SEND(data, count, type))
SIZED(Isendrecv_replace, (REPLACE, request), , NEW_REQUEST; SEND(into, count, type))
#define PERSISTENT(...) SIZED(__VA_ARGS__)
#else
#define PERSISTENT(...)
#endif

#define COLLECTIVE(blocking, immediate, after, ...) \
  SIZED(blocking, (__VA_ARGS__, comm), , after) \
  SIZED(immediate, (__VA_ARGS__, comm, request), , NEW_REQUEST; after) \
  PERSISTENT(blocking##_init, (__VA_ARGS__, comm, info, request), , NEW_PERSISTENT; after)

/* A collective call's size is that of this rank's piece. Arguments that MPI ignores may hold
 * anything: the send side in place, and on an intercommunicator those of the root's group. */
#define PIECE(count, type) tally_collective(&visit, comm, tally_bytes(count, type))
#define ROOTED(count, type) PIECE(root < 0 ? 0 : (count), type)
#define IN_PLACE(mine, other) (data == MPI_IN_PLACE ? (other) : (mine))
#define SENT_TYPE IN_PLACE(type, into_type)
#define SCATTERED(count) \
  ROOTED(into == MPI_IN_PLACE ? (count) : room, into == MPI_IN_PLACE ? type : into_type)

#define REDUCTION data, into, count, type, op
#define EVEN data, count, type, into, room, into_type
#define UNEVEN data, count, type, into, rooms, into_places, into_type
COLLECTIVE(Bcast, Ibcast, ROOTED(count, type), into, count, type, root)
COLLECTIVE(Reduce, Ireduce, ROOTED(count, type), REDUCTION, root)
COLLECTIVE(Allreduce, Iallreduce, PIECE(count, type), REDUCTION)
COLLECTIVE(Scan, Iscan, PIECE(count, type), REDUCTION)
COLLECTIVE(Exscan, Iexscan, PIECE(count, type), REDUCTION)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, PIECE(count, type), REDUCTION)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, PIECE(counts[own_rank(comm)], type),
           data, into, counts, type, op)
COLLECTIVE(Gather, Igather, ROOTED(IN_PLACE(count, room), SENT_TYPE), EVEN, root)
COLLECTIVE(Gatherv, Igatherv, ROOTED(IN_PLACE(count, rooms[root]), SENT_TYPE), UNEVEN, root)
COLLECTIVE(Scatter, Iscatter, SCATTERED(count), EVEN, root)
COLLECTIVE(Scatterv, Iscatterv, SCATTERED(counts[root]),
           data, counts, places, type, into, room, into_type, root)
COLLECTIVE(Allgather, Iallgather, PIECE(IN_PLACE(count, room), SENT_TYPE), EVEN)
COLLECTIVE(Allgatherv, Iallgatherv, PIECE(IN_PLACE(count, rooms[own_rank(comm)]), SENT_TYPE), UNEVEN)
COLLECTIVE(Alltoall, Ialltoall, PIECE(IN_PLACE(count, room), SENT_TYPE), EVEN)

/* These carry a message for each peer, and are counted so. The call itself has no size. */
#define TO_ALL(count, type) \
  tally_collective(&visit, comm, 0); \
  for (int i = members_count(comm); i-- > 0;) \
    if ((count) > 0) tally_message(&visit, members_peer(comm, i), NULL, count, type)
#define TO_NEIGHBORS(count, type) \
  tally_collective(&visit, comm, 0); \
  int i = 0; \
  int *peers = members_neighbors(comm, &i); \
  while (i-- > 0) \
    if (peers[i] != MPI_PROC_NULL) \
      tally_message(&visit, members_peer(comm, peers[i]), NULL, count, type); \
  free(peers)

#define VARIED data, counts, places, type, into, rooms, into_places, into_type
COLLECTIVE(Alltoallv, Ialltoallv, TO_ALL(IN_PLACE(counts, rooms)[i], SENT_TYPE), VARIED)
COLLECTIVE(Alltoallw, Ialltoallw,
           TO_ALL(IN_PLACE(counts, rooms)[i], IN_PLACE(types, into_types)[i]),
           data, counts, places, types, into, rooms, into_places, into_types)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, TO_NEIGHBORS(count, type), EVEN)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, TO_NEIGHBORS(count, type), UNEVEN)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, TO_NEIGHBORS(count, type), EVEN)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, TO_NEIGHBORS(counts[i], type), VARIED)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, TO_NEIGHBORS(counts[i], types[i]),
           data, counts, offsets, types, into, rooms, into_offsets, into_types)

#define ONE_SIDED(blocking, immediate, after, ...) \
  SIZED(blocking, (__VA_ARGS__, win), , after) \
  SIZED(immediate, (__VA_ARGS__, win, request), , NEW_REQUEST; after)
#define TARGET peer, offset, target_count, target_type
ONE_SIDED(Put, Rput, ACCESS(data, count, type), data, count, type, TARGET)
ONE_SIDED(Get, Rget, ACCESS(into, count, type), into, count, type, TARGET)
ONE_SIDED(Accumulate, Raccumulate, ACCESS(data, count, type), data, count, type, TARGET, op)
ONE_SIDED(Get_accumulate, Rget_accumulate, ACCESS(into, room, into_type), EVEN, TARGET, op)
SIZED(Win_create, (into, offset, unit, info, comm, new_win), , )
SIZED(Win_allocate, (offset, unit, info, comm, into, new_win), , )
SIZED(Win_allocate_shared, (offset, unit, info, comm, into, new_win), , )

#define FILE_ACCESS(verb, buffer) \
  SIZED(File_##verb, (file, buffer, count, type, status), , ) \
  SIZED(File_##verb##_all, (file, buffer, count, type, status), , ) \
  SIZED(File_##verb##_ordered, (file, buffer, count, type, status), , ) \
  SIZED(File_##verb##_at, (file, position, buffer, count, type, status), , ) \
  SIZED(File_##verb##_at_all, (file, position, buffer, count, type, status), , )
FILE_ACCESS(read, into)
FILE_ACCESS(write, data)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
