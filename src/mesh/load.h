/* Uneven work: how much each block costs. */
#ifndef STOA_MESH_LOAD_H
#define STOA_MESH_LOAD_H

#include "mesh/mesh.h"

typedef enum { PATTERN_NONE, PATTERN_LEVEL, PATTERN_SPHERE, PATTERN_RANDOM } LoadPattern;

typedef struct {
  LoadPattern pattern;
  double ratio;
  uint64_t seed;
  double center[3];
} Load;

/** From 1 to `ratio`. It depends on the block's place alone. */
double load_cost(const Load *load, const Mesh *mesh, int gid);
/** Of all blocks, or NULL if there is no pattern. The caller frees them. */
double *load_costs(const Load *load, const Mesh *mesh);

#endif
