#include "mesh/domain_keys.h"

#include "mesh/domain.h"

#define REGIONS REGION_BLOCK "*"
#define CELLS "[1, 2147483647]"
#define UNLESS_FLAT "(required if the mesh has this direction)"
#define BOUNDARIES "periodic outflow reflecting | user"

const AxisKeys axis_keys[3] = {
    {"nx1", "x1min", "x1max", "x1rat", {"ix1_bc", "ox1_bc"}},
    {"nx2", "x2min", "x2max", "x2rat", {"ix2_bc", "ox2_bc"}},
    {"nx3", "x3min", "x3max", "x3rat", {"ix3_bc", "ox3_bc"}},
};

const Key domain_keys[] = {
    {MESH_BLOCK, "nx1", KEY_INT, NULL, CELLS, "Cells of the root level along x."},
    {MESH_BLOCK, "nx2", KEY_INT, NULL, CELLS, "Cells of the root level along y; 1 in 1D."},
    {MESH_BLOCK, "nx3", KEY_INT, NULL, CELLS, "Cells of the root level along z; 1 in 1D and 2D."},
    {MESH_BLOCK, "x1min", KEY_REAL, NULL, NULL, "Lower end of the domain in x."},
    {MESH_BLOCK, "x1max", KEY_REAL, NULL, NULL, "Upper end of the domain in x."},
    {MESH_BLOCK, "x2min", KEY_REAL, NULL, NULL, "Lower end of the domain in y."},
    {MESH_BLOCK, "x2max", KEY_REAL, NULL, NULL, "Upper end of the domain in y."},
    {MESH_BLOCK, "x3min", KEY_REAL, NULL, NULL, "Lower end of the domain in z."},
    {MESH_BLOCK, "x3max", KEY_REAL, NULL, NULL, "Upper end of the domain in z."},
    {MESH_BLOCK, "ix1_bc", KEY_WORD, NULL, BOUNDARIES, "Boundary at x1min."},
    {MESH_BLOCK, "ox1_bc", KEY_WORD, NULL, BOUNDARIES, "Boundary at x1max."},
    {MESH_BLOCK, "ix2_bc", KEY_WORD, UNLESS_FLAT, BOUNDARIES, "Boundary at x2min."},
    {MESH_BLOCK, "ox2_bc", KEY_WORD, UNLESS_FLAT, BOUNDARIES, "Boundary at x2max."},
    {MESH_BLOCK, "ix3_bc", KEY_WORD, UNLESS_FLAT, BOUNDARIES, "Boundary at x3min."},
    {MESH_BLOCK, "ox3_bc", KEY_WORD, UNLESS_FLAT, BOUNDARIES, "Boundary at x3max."},
    {MESH_BLOCK, "nghost", KEY_INT, "2", "[1, 4]", "Ghost layers; even if the mesh is refined."},
    {MESH_BLOCK, "refinement", KEY_WORD, "none", "none static adaptive",
     "Static regions apply to both `static` and `adaptive`."},
    {MESH_BLOCK, "numlevel", KEY_INT, "1", "[1, inf)",
     "Levels of an adaptive mesh, the root included."},
    {MESH_BLOCK, "derefine_count", KEY_INT, "10", "[0, 2147483647]",
     "Cycles in a row that a block must vote to derefine before it may merge."},
    {MESH_BLOCK, "pack_size", KEY_INT, "-1", "[-1, 2147483647]",
     "Blocks per kernel launch; -1 or 0 for all of a rank's."},
    {MESH_BLOCK, "x1rat", KEY_REAL, "1", NULL, "Cells are never stretched: warns unless 1."},
    {MESH_BLOCK, "x2rat", KEY_REAL, "1", NULL, "As x1rat."},
    {MESH_BLOCK, "x3rat", KEY_REAL, "1", NULL, "As x1rat."},
    {MESH_BLOCK, "multigrid", KEY_REFUSED, "false", "false no off 0", "Multigrid levels."},
    {MESH_BLOCK, "pack_in_one", KEY_IGNORED, NULL, NULL, "Stoa always packs in one launch."},
    {MESH_BLOCK, "refinement_in_one_min_nbufs", KEY_IGNORED, NULL, NULL,
     "Stoa always restricts and prolongates in one launch."},
    {MESH_BLOCK, "packs_per_rank", KEY_IGNORED, NULL, NULL, "See `pack_size`."},
    {MESH_BLOCK, "comm_buffer_*", KEY_IGNORED, NULL, NULL, "See `stoa/comm/buffers`."},
    {MESH_BLOCK, "task_collection_timeout_in_seconds", KEY_IGNORED, NULL, NULL,
     "See `stoa/comm/timeout`."},
    {MESH_BLOCK, "minimum_number_of_teams_for_boundary_kernel", KEY_IGNORED, NULL, NULL,
     "Kokkos tuning."},
    {MESH_BLOCK, "boundary_buffer_work_chunk_size", KEY_IGNORED, NULL, NULL, "Kokkos tuning."},
    {MESH_BLOCK, "base_block_coarsenings", KEY_IGNORED, NULL, NULL, "For multigrid."},

    {MESHBLOCK_BLOCK, "nx1", KEY_INT, "(the mesh's nx1)", CELLS,
     "Cells of a block along x: at least 4, a divisor of the mesh's, and even if it is refined."},
    {MESHBLOCK_BLOCK, "nx2", KEY_INT, "(the mesh's nx2)", CELLS, "The same along y; unused in 1D."},
    {MESHBLOCK_BLOCK, "nx3", KEY_INT, "(the mesh's nx3)", CELLS, "The same along z; 3D only."},

    {REGIONS, "level", KEY_INT, NULL, "[1, inf)", "Level of the region's blocks; the root is 0."},
    {REGIONS, "x1min", KEY_REAL, NULL, NULL, "Lower end of the region in x."},
    {REGIONS, "x1max", KEY_REAL, NULL, NULL, "Upper end of the region in x."},
    {REGIONS, "x2min", KEY_REAL, NULL, NULL, "Lower end of the region in y; unused in 1D."},
    {REGIONS, "x2max", KEY_REAL, NULL, NULL, "Upper end of the region in y; unused in 1D."},
    {REGIONS, "x3min", KEY_REAL, NULL, NULL, "Lower end of the region in z; 3D only."},
    {REGIONS, "x3max", KEY_REAL, NULL, NULL, "Upper end of the region in z; 3D only."},

    {TILES_BLOCK, "tiles", KEY_REALS, "1, 1, 1", "[1, inf)",
     "Copies of the domain along x, y and z, each with its own problem, regions and sphere."},
    {0},
};
