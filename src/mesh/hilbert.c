/* A walk down the tree, so nothing is sorted. The curve's turns are those of C. Hamilton, "Compact
 * Hilbert indices", Dalhousie University report CS-2006-07. */
#include "mesh/hilbert.h"

#include "base/alloc.h"
#include "mesh/key.h"

/* A block of any level, and how the curve passes through it. */
typedef struct {
  BlockKey key;
  int first, end; /* the gids of its leaves */
  unsigned entry; /* the corner where the curve comes in */
  int axis;       /* it leaves by the next corner along this one */
} Node;

static unsigned gray(unsigned n) { return n ^ n >> 1; }

static unsigned rotate(unsigned corner, int by, int ndim) {
  return (corner << by | corner >> (ndim - by)) & ((1U << ndim) - 1);
}

/* Returns the end of what it wrote. Recurses once per level. */
static int *visit(const Mesh *mesh, Node node, int *order) { // NOLINT(misc-no-recursion)
  if (node.end - node.first == 1) *order++ = node.first;
  if (node.end - node.first <= 1) return order;
  const int ndim = mesh->domain->ndim, children = 1 << ndim;
  int firsts[9] = {node.first};
  firsts[children] = node.end;
  for (int child = 1; child < children; child++) {
    const BlockKey key = key_child(node.key, ndim, child);
    const int found = mesh_find(mesh, key, firsts[child - 1] + 1);
    /* For a child outside the root grid, that is the leaf before it. */
    firsts[child] = found + (mesh_leaf(mesh, found) < key_corner(key));
  }
  for (unsigned turn = 0; turn < (unsigned)children; turn++) {
    const int child = (int)(node.entry ^ rotate(gray(turn), node.axis + 1, ndim));
    const unsigned entry = turn == 0 ? 0 : gray((turn - 1) & ~1U);
    const int axis = turn == 0 ? 0 : __builtin_ctz(~((turn - 1) | 1U));
    const Node next = {key_child(node.key, ndim, child), firsts[child], firsts[child + 1],
                       node.entry ^ rotate(entry, node.axis + 1, ndim),
                       (node.axis + axis + 1) % ndim};
    order = visit(mesh, next, order);
  }
  return order;
}

int *hilbert_order(const Mesh *mesh) {
  int *order = NEW(int, mesh->count);
  const BlockKey cube = mesh_key(mesh->domain, (Location){.level = -mesh->domain->root_level});
  visit(mesh, (Node){.key = cube, .end = mesh->count}, order);
  return order;
}
