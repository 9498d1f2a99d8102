/* The names of the mesh's deck blocks, and of the keys that come once per direction. */
#ifndef STOA_MESH_DOMAIN_KEYS_H
#define STOA_MESH_DOMAIN_KEYS_H

#define MESH_BLOCK "parthenon/mesh"
#define MESHBLOCK_BLOCK "parthenon/meshblock"
#define TILES_BLOCK "stoa/mesh"
#define REGION_BLOCK "parthenon/static_refinement" /* a prefix */

typedef struct {
  const char *cells, *min, *max, *ratio, *boundary[2];
} AxisKeys;

extern const AxisKeys axis_keys[3];

#endif
