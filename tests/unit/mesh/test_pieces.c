/* Meshes of many pieces: what they share, and the patches between them. */
#include "brute_force.h"
#include "mesh/patch.h"

enum { STEPS = 8 };

/* About 3,000 root blocks, so many pieces. */
static Domain wide_domain(int ndim) {
  static const int widths[3][3] = {{3000, 1, 1}, {61, 50, 1}, {15, 14, 14}};
  Domain domain = {.ndim = ndim, .max_level = 3};
  for (int d = 0; d < 3; d++) domain.root_blocks[d] = widths[ndim - 1][d];
  domain_set_levels(&domain);
  return domain;
}

static Mesh mesh_of(const Domain *domain, Leaves leaves) {
  Mesh mesh;
  assert_int_equal(mesh_from_leaves(domain, leaves.items, (int)leaves.count, &mesh, &(Error){0}),
                   STATUS_OK);
  return mesh;
}

/* A run of gids splits, and the families in a longer one merge. Each may span several pieces. */
static int *random_runs(uint64_t *seed, const Mesh *mesh) {
  int *votes = NEW(int, mesh->count);
  const int calm = random_below(seed, mesh->count), busy = random_below(seed, mesh->count);
  for (int gid = calm; gid < LESSER(mesh->count, calm + 2000); gid++) votes[gid] = VOTE_DEREFINE;
  const int end = busy + random_below(seed, 1200 >> mesh->domain->ndim);
  for (int gid = busy; gid < LESSER(mesh->count, end); gid++)
    if (mesh_level(mesh, gid) < mesh->domain->max_level) votes[gid] = VOTE_REFINE;
  return votes;
}

static void assert_searchable(const Mesh *mesh, uint64_t *seed) {
  for (int piece = 0; piece + 1 < mesh->piece_count; piece++)
    assert_true(mesh->pieces[piece + 1].start - mesh->pieces[piece].start >= PIECE_MIN_KEYS);
  for (int gid = 0; gid < mesh->count; gid++)
    assert_int_equal(mesh_find(mesh, mesh_leaf(mesh, gid), random_below(seed, mesh->count)), gid);
}

static void assert_patch_leads(const Mesh *from, const Mesh *to, int new_leaves, uint64_t *seed) {
  const MeshPatch patch = mesh_difference(from, to);
  assert_int_equal(patch.count, new_leaves);
  Mesh patched = mesh_patched(from, patch);
  assert_int_equal(patched.count, to->count);
  for (int gid = 0; gid < to->count; gid++)
    assert_int_equal(mesh_leaf(&patched, gid), mesh_leaf(to, gid));
  assert_searchable(&patched, seed);
  assert_true(mesh_equal(&patched, to));
  assert_int_equal(mesh_equal(from, to), new_leaves == 0);
  mesh_free(&patched);
  free(patch.keys);
}

static void edits_and_patches_across_pieces_match_brute_force(void **state) {
  (void)state;
  for (int ndim = 1; ndim <= 3; ndim++) {
    uint64_t seed = (uint64_t)ndim;
    const Domain domain = wide_domain(ndim);
    Leaves leaves = root_leaves(&domain);
    Mesh mesh = mesh_of(&domain, leaves);
    assert_patch_leads(&(Mesh){.domain = &domain}, &mesh, mesh.count, &seed);
    int merges = 0;
    for (int step = 0; step < STEPS; step++) {
      Mesh before = mesh_copy(&mesh);
      int *votes = random_runs(&seed, &mesh);
      const MeshChange change = adapt_mesh(&mesh, votes);
      adapt_leaves(&domain, &leaves, votes);
      assert_same_leaves(&mesh, leaves);
      assert_searchable(&mesh, &seed);
      assert_patch_leads(&before, &mesh, (change.splits << ndim) + change.merges, &seed);
      assert_patch_leads(&mesh, &before, (change.merges << ndim) + change.splits, &seed);
      merges += change.merges;
      mesh_free(&before);
      free(votes);
    }
    assert_true(merges > 50);
    mesh_free(&mesh);
    free(leaves.items);
  }
}

static void one_split_copies_one_piece(void **state) {
  (void)state;
  const Domain domain = wide_domain(3);
  const Leaves leaves = root_leaves(&domain);
  Mesh mesh = mesh_of(&domain, leaves);
  for (int gid = 0; gid < mesh.count; gid += 97) {
    Mesh next;
    MeshChange change;
    mesh_adapt(&mesh, &(MeshFlag){gid, VOTE_REFINE}, 1, MESH_MAX_BLOCKS, &next, &change,
               &(Error){0});
    /* The last piece may have been so full that it is now two. */
    assert_in_range(next.piece_count - mesh.piece_count, 0, 1);
    for (int piece = 0; piece < mesh.piece_count; piece++)
      assert_int_equal(next.pieces[piece].keys != mesh.pieces[piece].keys,
                       piece == mesh_piece(&mesh, gid));
    mesh_free(&next);
  }
  assert_same_leaves(&mesh, leaves);
  mesh_free(&mesh);
  free(leaves.items);
}

static void meshes_of_one_size_can_differ(void **state) {
  (void)state;
  const Domain domain = wide_domain(2);
  const Leaves leaves = root_leaves(&domain);
  Mesh root = mesh_of(&domain, leaves), split[2];
  MeshChange change;
  for (int i = 0; i < 2; i++)
    mesh_adapt(&root, &(MeshFlag){root.count - 1 - i, VOTE_REFINE}, 1, MESH_MAX_BLOCKS, &split[i],
               &change, &(Error){0});
  assert_int_equal(split[0].count, split[1].count);
  assert_false(mesh_equal(&split[0], &split[1]));
  for (int i = 0; i < 2; i++) mesh_free(&split[i]);
  mesh_free(&root);
  free(leaves.items);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(edits_and_patches_across_pieces_match_brute_force),
      cmocka_unit_test(one_split_copies_one_piece),
      cmocka_unit_test(meshes_of_one_size_can_differ),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
