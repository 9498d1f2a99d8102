/* A package is a set of equations: a row of the table in package.c, and a Physics that it makes
 * from a deck. specialise.h has its device side. Nothing here is collective. */
#ifndef STOA_PHYSICS_PACKAGE_H
#define STOA_PHYSICS_PACKAGE_H

#include "mesh/domain.h"
#include "physics/kernels.h"

/** In the order of their names, which is the order in a file. */
typedef enum { FIELD_STATE, FIELD_DERIVED, FIELD_KINDS } FieldKind;

enum { MOST_PARAMETERS = 5 };

/** A number that goes into HDF5 files. */
typedef struct {
  const char *name; /* NULL if unused */
  double value;
  bool is_integer;
} Parameter;

/** Where a run's last distance from its first state goes, for so many variables. */
typedef struct {
  const char *path, *header; /* NULL if nowhere */
  int variables;
} ErrorFile;

/** A cell's centre. */
typedef struct {
  double x[3];
  const BlockGeometry *block;
} Point;

typedef struct Package Package;

/** Owns `constants`, `problem` and `components`. */
typedef struct {
  const Package *package;
  PackageKernels kernels;
  void *constants, *problem;
  int nvar, derived_components;
  int *components, variables; /* how Parthenon would group those: NULL for one variable */
  int ghost_layers;           /* that a stage reads; 0 leaves that to the scheme */
  Scheme scheme;
  int stages; /* of a cycle; 0 leaves that to the deck's integrator */
  bool has_floors, uncorrected_fluxes;
  bool frozen_ghosts; /* see halo.h */
  double cfl;         /* infinite if the waves do not limit the step */
  double max_dt;      /* DBL_MAX if off */
  double time_scale;  /* what the deck's `tlim` is multiplied by */
  Parameter parameters[MOST_PARAMETERS];
  ErrorFile error_file;
} Physics;

/** Host arrays are [variable][k][j][i], without gaps. */
struct Package {
  const char *name;
  const char *block, *count_key; /* in a deck; the key sets the number of variables */
  const char *field_names[FIELD_KINDS];
  const char *sum_names[MOST_SUMS + 1]; /* the history's columns, then NULL */
  unsigned flipped;                     /* see FillSource */
  bool freezes_ghosts;                  /* as the real code does */
  /** Errors stay in the deck, here and in the next, which reads a `refinement/type` of its own
   *  and may be NULL. */
  void (*read)(Deck *deck, const Domain *domain, Physics *physics);
  void (*read_criterion)(Deck *deck, const Domain *domain, FlowCriteria *criteria);
  void (*free_problem)(void *problem);
  void (*first_state)(const Physics *physics, const Point *point, double *cell, ptrdiff_t stride);
  /** The caller frees the name. */
  char *(*component_name)(FieldKind field, int component);
  /** Turns the state into the derived field, in place. */
  void (*derive)(const Physics *physics, ptrdiff_t cells, double *values);
  /** Returns what is wrong with an invalid cell. The caller frees `*values`, which shows it. */
  const char *(*diagnose)(const Physics *physics, const double *cell, char **values);
};

/** Ends with NULL. */
extern const Package *const packages[];
extern const Key physics_keys[];

/** Errors stay in the deck. */
Physics physics_read(Deck *deck, const Domain *domain);
/** Accepts a zeroed one. */
void physics_free(Physics *physics);

/** Writes the first state of a block's interior. */
void physics_fill(const Physics *physics, const BlockGeometry *block, double *values);
/** For a package's reader: rejects a mesh with too few ghosts for the choice that a key makes. */
void physics_require_ghosts(Deck *deck, const Domain *domain, const char *block, const char *key,
                            int layers);

static inline int physics_components(const Physics *physics, FieldKind field) {
  return field == FIELD_STATE ? physics->nvar : physics->derived_components;
}

#endif
