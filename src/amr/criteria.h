/* What decides where the mesh is refined. Nothing here is collective. */
#ifndef STOA_AMR_CRITERIA_H
#define STOA_AMR_CRITERIA_H

#include "amr/replay.h"
#include "physics/package.h"

typedef struct {
  double center[3];
  const double *radii; /* borrowed from the deck; NULL if there is no sphere */
  int radius_count;
  int64_t cycles_per_radius;
} Sphere;

/** A block's vote is the highest of all the criteria's, and VOTE_DEREFINE if there are none. */
typedef struct {
  FlowCriteria flow; /* those that look at the solution, on the device */
  Sphere sphere;
  bool moving;   /* see mesh/scripted.h */
  Replay replay; /* the only criterion, if there is one; the run starts and frees it */
} Criteria;

extern const Key criteria_keys[];

/** Whether the deck asks for a replay, whose files then decide what its mesh keys say. */
bool criteria_want_replay(Deck *deck);
/** Errors stay in the deck. A mesh that is not adaptive has no criteria. */
Criteria criteria_read(Deck *deck, const Domain *domain, const Physics *physics);
/** `refinement/center`, which a load pattern uses too. */
void criteria_read_center(Deck *deck, const Domain *domain, double center[3]);

/** The sphere's radius after `cycle` steps. There must be a sphere. */
static inline double sphere_radius(const Sphere *sphere, int64_t cycle) {
  return sphere->radii[cycle / sphere->cycles_per_radius % sphere->radius_count];
}

/** The vote of the criteria that do not look at the solution, after `cycle` steps. */
Vote criteria_scripted_vote(const Criteria *criteria, const Mesh *mesh, int gid, int64_t cycle);
/** Advances a block's derefinement counter by its vote, and returns what the block asks for. */
Vote criteria_count_vote(const Domain *domain, int level, Vote vote, int *derefine_count);

#endif
