#include "output/mimic_fields.h"

#include "output/hdf5/files.h"
#include "physics/mimic/mimic.h"

char *mimic_fields_load(Deck *deck, World world) {
  const char *path = deck_text(deck, MIMIC_BLOCK, "like");
  Error error = {0};
  char *fields = NULL;
  int64_t count = 0;
  if (world.rank == 0) hdf5_read_fields(path, &count, &fields, &error);
  world_agree(world, &error);
  COLLECTIVE(world.perf, MPI_Bcast(&count, 1, MPI_INT64_T, 0, world.mpi));
  if (error.status != STATUS_OK)
    deck_reject(deck, MIMIC_BLOCK, "like", "%s", error.message);
  else if (count == 0)
    deck_reject(deck, MIMIC_BLOCK, "like", "it has no fields; name a restart file of the run");
  else if (deck_has(deck, MIMIC_BLOCK, "variables") &&
           deck_int(deck, MIMIC_BLOCK, "variables") != count)
    deck_reject(deck, MIMIC_BLOCK, "variables", "but the file that `like` names has %lld; give one",
                (long long)count);
  else
    deck_set(deck, MIMIC_BLOCK, "variables", "%lld", (long long)count);
  return fields;
}
