/* The meshes that a run will go through, worked out without cells. Criteria that look at the flow
 * are taken to keep what there is. Nothing here is collective. */
#ifndef STOA_AMR_FORECAST_H
#define STOA_AMR_FORECAST_H

#include "amr/criteria.h"

typedef struct {
  int64_t cycle; /* the steps taken before it */
  Mesh mesh;
} ForecastMesh;

/** Set the first two members, and start it. Owns the rest. */
typedef struct {
  Criteria *criteria; /* borrowed; its replay is advanced */
  int max_blocks;
  int64_t cycle;
  ARRAY(ForecastMesh) meshes;
  size_t settled;       /* the index of the mesh that start-up leaves */
  int *derefine_counts; /* of the last mesh's blocks */
} Forecast;

/** Takes `first`, and refines it as start-up does if it `settles`. Free the forecast whatever the
 *  status. */
Status forecast_start(Forecast *forecast, Mesh first, int64_t cycle, bool settles, Error *error);
/** Takes one step, and adds a mesh if that changes it. */
Status forecast_step(Forecast *forecast, Error *error);
void forecast_free(Forecast *forecast);

static inline const Mesh *forecast_last(const Forecast *forecast) {
  return &forecast->meshes.items[forecast->meshes.count - 1].mesh;
}

#endif
