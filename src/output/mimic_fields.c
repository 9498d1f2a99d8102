#include "output/mimic_fields.h"

#include "output/hdf5/files.h"
#include "physics/mimic/mimic.h"

#include <stddef.h>

static void set_components(Deck *deck, const FileFields *fields) {
  char *text = NEW(char, fields->count * sizeof ", 2147483647"), *end = text;
  for (int i = 0; i < fields->count; i++)
    end += sprintf(end, "%s%d", i > 0 ? ", " : "", fields->components[i]);
  deck_set(deck, MIMIC_BLOCK, "components", "%s", text);
  free(text);
}

char *mimic_fields_load(Deck *deck, World world) {
  const char *path = deck_text(deck, MIMIC_BLOCK, "like");
  Error error = {0};
  FileFields fields = {0};
  if (world.rank == 0) hdf5_read_fields(path, &fields, &error);
  world_agree(world, &error);
  COLLECTIVE(world.perf, MPI_Bcast(&fields, offsetof(FileFields, list), MPI_BYTE, 0, world.mpi));
  long long total = 0;
  for (int i = 0; i < fields.count; i++) total += fields.components[i];
  if (error.status != STATUS_OK) {
    deck_reject(deck, MIMIC_BLOCK, "like", "%s", error.message);
  } else if (total == 0) {
    deck_reject(deck, MIMIC_BLOCK, "like", "it has no fields; name a restart file of the run");
  } else if (deck_has(deck, MIMIC_BLOCK, "variables") &&
             deck_int(deck, MIMIC_BLOCK, "variables") != total) {
    deck_reject(deck, MIMIC_BLOCK, "variables", "but the file that `like` names has %lld; give one",
                total);
  } else {
    deck_set(deck, MIMIC_BLOCK, "variables", "%lld", total);
    if (!deck_has(deck, MIMIC_BLOCK, "components")) set_components(deck, &fields);
  }
  return fields.list;
}
