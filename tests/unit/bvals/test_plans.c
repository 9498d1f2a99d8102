/* Plans that are edited move after move, against plans made from nothing. One process plans for one
 * rank of several; no message is sent. Tables are read back from the device. */
#include "../mesh/brute_force.h"
#include "amr/migrate.h"
#include "bvals/flux.h"
#include "bvals/halo.h"

#include <limits.h>
#include <string.h>

enum { TREES_PER_DIMENSION = 12, STEPS = 12, LARGE = 400 };

typedef struct {
  Topology topology;
  Halo halo;
  FluxCorrection flux;
} Plans;

typedef struct {
  Domain domain;
  Comm comm;
  Field field;
  Migration migration;
  Mesh mesh;
  LocalMesh held;
  BlockAmr *amr;
  bool frozen;
  Plans plans;
} Rank;

#define SUCCEEDS(call) assert_int_equal(call, STATUS_OK)

static const ExchangeSetup one_variable = {.nvar = 1, .pack_size = INT_MAX};

static void plans_init(Plans *plans, const Rank *rank) {
  const FillSource source = {.comm = &rank->comm,
                             .domain = &rank->domain,
                             .topology = &plans->topology,
                             .field = &rank->field,
                             .flipped = 1,
                             .readers = {2, 0, 1, rank->frozen, false},
                             .exchange = one_variable};
  plans->topology = (Topology){0};
  halo_init(&plans->halo, source);
  flux_init(&plans->flux, source, true);
}

static void plans_update(Plans *plans, const Comm *comm, const LocalMesh *from, const LocalMesh *to,
                         const int *previous) {
  const BlockHistory history = {to->placement.count, previous};
  Error error = {0};
  topology_update(&plans->topology, comm, from, to, previous);
  halo_plan(&plans->halo);
  SUCCEEDS(halo_allocate(&plans->halo, history, &error));
  SUCCEEDS(flux_allocate(&plans->flux, &(Overlap){0}, history, &error));
  device_sync(comm->device);
}

static void plans_free(Plans *plans) {
  flux_free(&plans->flux);
  halo_free(&plans->halo);
  topology_free(&plans->topology);
}

static Rank *rank_create(Domain domain, int index, CommConfig config, bool frozen) {
  Rank *rank = NEW(Rank, 1);
  Error error = {0};
  rank->domain = domain;
  rank->frozen = frozen;
  rank->comm = (Comm){.mpi = MPI_COMM_SELF, .rank = index, .config = config, .perf = perf_create()};
  SUCCEEDS(
      device_create(&(DeviceRequest){.node_ranks = 1, .ordinal = -1}, &rank->comm.device, &error));
  const BlockShape shape = block_shape(&rank->domain, 1, 1, 0);
  field_init(&rank->field, &shape, BLOCKS_POOLED, INT_MAX, rank->comm.device, rank->comm.perf);
  migration_init(&rank->migration, &rank->comm, &rank->field, one_variable);
  plans_init(&rank->plans, rank);
  rank->mesh.domain = &rank->domain;
  rank->held.mesh = &rank->mesh;
  return rank;
}

static void rank_destroy(Rank *rank) {
  plans_free(&rank->plans);
  migration_free(&rank->migration);
  field_free(&rank->field);
  mesh_free(&rank->mesh);
  assert_int_equal(device_stats(rank->comm.device)->bytes, 0);
  device_destroy(rank->comm.device);
  perf_destroy(rank->comm.perf);
  free(rank->amr);
  free(rank);
}

/* Takes this rank's share of the leaves, as a rebuild does, but moves no cells. */
static void rank_move(Rank *rank, Leaves leaves, int ranks) {
  Migration *migration = &rank->migration;
  Mesh next;
  Error error = {0};
  SUCCEEDS(mesh_from_leaves(&rank->domain, leaves.items, (int)leaves.count, &next, &error));
  rank->comm.ranks = ranks;
  migration_plan(migration, rank->held, rank->amr, &next,
                 placement_even(next.count, ranks, rank->comm.rank), false);
  const LocalMesh from = migration->from, to = migration->to;
  field_replace(&rank->field, to.blocks, to.placement.count);
  SUCCEEDS(migration_allocate(migration, (const Beside *)rank->plans.halo.beside.host, &error));
  SUCCEEDS(field_publish(&rank->field, migration->previous, &error));
  plans_update(&rank->plans, &rank->comm, &from, &to, migration->previous);
  migration_finish(migration);
  mesh_free(&rank->mesh);
  rank->mesh = next;
  rank->held = to;
  rank->amr = migration->amr;
  rank->held.mesh = &rank->mesh;
}

/* The caller frees the bytes. */
static void *download(const Rank *rank, const DeviceMemory *memory, size_t bytes) {
  void *host = NEW(char, bytes);
  if (bytes > 0) device_download(rank->comm.device, host, memory->data, bytes);
  device_sync(rank->comm.device);
  return host;
}

/* The items that a launch of the list reaches, in order. The caller frees them. */
static void *listed_items(const Rank *rank, const RowList *list) {
  const size_t size = list->table->item_bytes;
  Row *rows = download(rank, &list->rows.copy, list->rows.count * sizeof(Row));
  char *table = download(rank, &list->table->items.copy, (size_t)list->table->end * size);
  char *items = NEW(char, list->item_count *size);
  size_t count = 0;
  for (size_t i = 0; i < list->rows.count; count += (size_t)rows[i++].count)
    memcpy(items + count * size, table + (size_t)rows[i].first * size,
           (size_t)rows[i].count * size);
  assert_int_equal(count, list->item_count);
  free(rows);
  free(table);
  return items;
}

/* Two plans' face arrays lie apart. This turns a pointer into one plan's into the other's. */
static double *translate(const Plans *from, const Plans *to, const double *pointer) {
  const Field *field = from->flux.source.field;
  for (int b = 0; b < field->count; b++) {
    const FaceArrays *here = &from->flux.arrays.items[field->blocks[b].slot];
    const FaceArrays *there = &to->flux.arrays.items[field->blocks[b].slot];
    for (int face = 0; face < 6; face++) {
      const uintptr_t into = (uintptr_t)pointer - (uintptr_t)here->mean[face];
      if (pointer == here->own[face]) return there->own[face];
      if (into < from->flux.pools[face / 2].slot_bytes)
        return there->mean[face] + into / sizeof(double);
    }
  }
  fail_msg("a row points to a face array that no block has");
  return NULL;
}

static void assert_same_blocks(const RowList *a, const RowList *b) {
  assert_int_equal(a->item_count, b->item_count);
  assert_int_equal(a->table->count, b->table->count); /* no row is left behind */
  assert_int_equal(a->rows.count, b->rows.count);
  for (size_t i = 0; i < a->rows.count; i++) assert_int_equal(a->rows.blocks[i], b->rows.blocks[i]);
}

static bool same_view(BoxView a, BoxView b) {
  return a.data == b.data && a.x_stride == b.x_stride && a.y_stride == b.y_stride &&
         a.z_stride == b.z_stride && a.var_stride == b.var_stride &&
         a.in_register == b.in_register && a.ends == b.ends;
}

/* `fluxes_of` is NULL for operations on cells. */
static void assert_same_ops(const Rank *rank, const RowList *edited, const RowList *fresh,
                            const Plans *fluxes_of) {
  assert_same_blocks(edited, fresh);
  BoxOp *as = listed_items(rank, edited), *bs = listed_items(rank, fresh);
  for (BoxOp *a = as, *b = bs; a < as + edited->item_count; a++, b++) {
    if (fluxes_of) {
      a->from.data = translate(&rank->plans, fluxes_of, a->from.data);
      a->to.data = translate(&rank->plans, fluxes_of, a->to.data);
    }
    assert_true(same_view(a->from, b->from) && same_view(a->to, b->to));
    assert_true(a->kind == b->kind && a->ndim == b->ndim && a->flips == b->flips);
    assert_memory_equal(a->size, b->size, sizeof a->size);
    assert_int_equal(a->slot, b->slot);
    assert_memory_equal(a->at, b->at, sizeof a->at);
  }
  free(as);
  free(bs);
}

static size_t slots_taken(const BlockPool *pool) { return pool->capacity - pool->spare.count; }

static void assert_same_fluxes(const Rank *rank, const Plans *fresh) {
  const Plans *edited = &rank->plans;
  assert_same_ops(rank, &edited->flux.lists[ZONE_BORDER][FLUX_RESTRICTIONS],
                  &fresh->flux.lists[ZONE_BORDER][FLUX_RESTRICTIONS], fresh);
  for (int d = 0; d < 3; d++) {
    const RowList *list = &edited->flux.lists[ZONE_BORDER][d];
    assert_same_blocks(list, &fresh->flux.lists[ZONE_BORDER][d]);
    CoarseFace *a = listed_items(rank, list),
               *b = listed_items(rank, &fresh->flux.lists[ZONE_BORDER][d]);
    for (size_t i = 0; i < list->item_count; i++) {
      assert_true(a[i].cells == b[i].cells && a[i].weight == b[i].weight);
      assert_ptr_equal(translate(edited, fresh, a[i].own), b[i].own);
      assert_ptr_equal(translate(edited, fresh, a[i].mean), b[i].mean);
    }
    free(a);
    free(b);
    assert_int_equal(slots_taken(&edited->flux.pools[d]), slots_taken(&fresh->flux.pools[d]));
  }
  SavedFaces *saved = download(rank, &edited->flux.saved.copy, edited->flux.saved.copy.bytes);
  for (int b = 0; b < rank->field.count; b++)
    for (int face = 0, slot = rank->field.blocks[b].slot; face < 6; face++) {
      const double *array = saved[slot].faces[face];
      assert_ptr_equal(array ? translate(edited, fresh, array) : NULL,
                       fresh->flux.arrays.items[slot].own[face]);
    }
  free(saved);
}

/* Messages are planned from the border blocks' neighbours. */
static void assert_same_topology(const Topology *edited, const Topology *fresh) {
  for (int b = 0; b < fresh->placement.count; b++) {
    const Surroundings *x = &edited->blocks[b], *y = &fresh->blocks[b];
    assert_true(x->child == y->child && x->walls == y->walls && x->finer == y->finer &&
                x->coarser == y->coarser && x->border == y->border);
    if (!y->border) continue;
    assert_int_equal(x->neighbor_count, y->neighbor_count);
    for (int n = 0; n < y->neighbor_count; n++) {
      const Neighbor *p = &topology_neighbors(edited, b)[n], *q = &topology_neighbors(fresh, b)[n];
      assert_true(boundary_order(p->gid, p) == boundary_order(q->gid, q));
    }
  }
  assert_int_equal(edited->border.count, fresh->border.count);
  for (size_t i = 0; i < fresh->border.count; i++)
    assert_int_equal(edited->border.items[i], fresh->border.items[i]);
}

static void assert_published(const Rank *rank) {
  const Field *field = &rank->field;
  Member *members = download(rank, &field->all.copy, (size_t)field->count * sizeof(Member));
  BlockRef *by_slot = download(rank, &field->by_slot.copy, field->by_slot.copy.bytes);
  const Pass pass = {.batch = {members, field->count}, .blocks = by_slot};
  for (int b = 0; b < field->count; b++) {
    const BlockRef seen = pass_block(&pass, b), *block = &field->blocks[b];
    assert_true(seen.data == block->data && seen.level == block->level && seen.local == b);
    assert_memory_equal(seen.index, block->index, sizeof seen.index);
  }
  free(members);
  free(by_slot);
}

static void assert_as_from_nothing(const Rank *rank) {
  int *previous = NEW(int, rank->field.count);
  for (int b = 0; b < rank->field.count; b++) previous[b] = -1;
  Plans fresh;
  plans_init(&fresh, rank);
  plans_update(&fresh, &rank->comm, &(LocalMesh){0}, &rank->held, previous);
  assert_same_topology(&rank->plans.topology, &fresh.topology);
  for (int reach = 0; reach < REACHES; reach++)
    for (int part = 0; part < FILL_PARTS; part++)
      assert_same_ops(rank, &rank->plans.halo.lists[reach][part], &fresh.halo.lists[reach][part],
                      NULL);
  const DeviceMemory *table = &rank->plans.halo.beside.copy;
  Beside *beside = download(rank, table, table->bytes);
  for (const BlockRef *b = rank->field.blocks; b < rank->field.blocks + rank->field.count; b++)
    assert_memory_equal(&beside[b->slot], (Beside *)fresh.halo.beside.host + b->slot,
                        sizeof(Beside));
  free(beside);
  assert_same_fluxes(rank, &fresh);
  assert_published(rank);
  plans_free(&fresh);
  free(previous);
}

/* A split or two, and merges in a run of the leaves, so that most blocks stay as they are. */
static void change_leaves(uint64_t *seed, const Domain *domain, Leaves *leaves) {
  const int count = (int)leaves->count, first = random_below(seed, count);
  int *votes = NEW(int, count);
  for (int gid = first; gid < LESSER(count, first + 4 + count / 4); gid++)
    votes[gid] = VOTE_DEREFINE;
  for (int i = count > LARGE ? 0 : random_below(seed, 4); i > 0; i--) {
    const int gid = random_below(seed, count);
    if (leaves->items[gid].level < domain->max_level) votes[gid] = VOTE_REFINE;
  }
  adapt_leaves(domain, leaves, votes);
  free(votes);
}

static void edited_plans_equal_plans_made_from_nothing(void **state) {
  (void)state;
  for (int ndim = 1; ndim <= 3; ndim++) {
    size_t kept = 0, edited = 0, border = 0;
    for (uint64_t tree = 0; tree < TREES_PER_DIMENSION; tree++) {
      uint64_t seed = 1000 * tree + (uint64_t)ndim;
      Domain domain = random_domain(&seed, ndim);
      if (domain.boundary[0][0] == BOUNDARY_OUTFLOW) domain.boundary[0][0] = BOUNDARY_REFLECTING;
      const int index = random_below(&seed, 2);
      const CommConfig config = {.self = tree % 6 == 5 ? SELF_MPI : SELF_COPY};
      Rank *rank = rank_create(domain, index, config, tree % 4 == 2);
      Leaves leaves = root_leaves(&domain);
      for (int step = 0, ranks = index + 1; step < STEPS; step++) {
        /* Another count of ranks moves blocks on a mesh that has not changed. */
        if (step % 4 == 3)
          ranks = index + 1 + random_below(&seed, 3);
        else
          change_leaves(&seed, &domain, &leaves);
        rank_move(rank, leaves, ranks);
        assert_as_from_nothing(rank);
        edited += rank->plans.topology.edited.count;
        kept += (size_t)rank->field.count - rank->plans.topology.edited.count;
        border += rank->plans.topology.border.count;
      }
      rank_destroy(rank);
      free(leaves.items);
    }
    assert_true(kept > 200 && edited > 200 && border > 100);
  }
}

typedef struct {
  size_t edited;
  int table_end;
} Cost;

/* Of the last of `rounds` splits of one block of a periodic square, each undone before the next. */
static Cost cost_of_a_split(int width, int rounds, RefillPolicy refill) {
  Domain domain = {.ndim = 2,
                   .nghost = 2,
                   .max_level = 1,
                   .max = {1, 1, 1},
                   .root_blocks = {width, width, 1},
                   .block_cells = {4, 4, 1}};
  for (int d = 0; d < 3; d++) domain.boundary[d][0] = domain.boundary[d][1] = BOUNDARY_PERIODIC;
  domain_set_levels(&domain);
  Rank *rank = rank_create(domain, 0, (CommConfig){.refill = refill}, false);
  Leaves whole = root_leaves(&domain), split = root_leaves(&domain);
  int *votes = NEW(int, split.count);
  votes[3] = VOTE_REFINE;
  adapt_leaves(&domain, &split, votes);
  for (int round = 0; round < rounds; round++) {
    rank_move(rank, whole, 1);
    rank_move(rank, split, 1);
  }
  const Cost cost = {rank->plans.topology.edited.count,
                     rank->plans.halo.fills[REACH_ALL][FILL_COPIES].end};
  rank_destroy(rank);
  free(whole.items);
  free(split.items);
  free(votes);
  return cost;
}

static void a_split_edits_its_children_and_their_neighbours_alone(void **state) {
  (void)state;
  assert_int_equal(cost_of_a_split(4, 1, REFILL_NEEDED).edited, 4 + 8);
  assert_int_equal(cost_of_a_split(16, 1, REFILL_NEEDED).edited, 4 + 8);
  assert_int_equal(cost_of_a_split(16, 1, REFILL_ALL).edited, 16 * 16 + 3);
}

static void a_table_does_not_grow_as_a_mesh_goes_back_and_forth(void **state) {
  (void)state;
  assert_int_equal(cost_of_a_split(4, 9, REFILL_NEEDED).table_end,
                   cost_of_a_split(4, 2, REFILL_NEEDED).table_end);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(edited_plans_equal_plans_made_from_nothing),
      cmocka_unit_test(a_split_edits_its_children_and_their_neighbours_alone),
      cmocka_unit_test(a_table_does_not_grow_as_a_mesh_goes_back_and_forth)};
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0); /* one rank needs no daemon */
  MPI_Init(NULL, NULL);
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  MPI_Finalize();
  return failures;
}
