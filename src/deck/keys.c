#include "deck/keys.h"

#include "base/alloc.h"
#include "deck/text.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

static bool is_wild(const char *pattern) { return strchr(pattern, '*') != NULL; }

static bool matches(const char *pattern, const char *text) {
  const size_t fixed = strcspn(pattern, "*");
  return strncasecmp(pattern, text, pattern[fixed] ? fixed : fixed + 1) == 0;
}

const Key *keys_find(KeyTables tables, const char *block, const char *name) {
  const Key *best = NULL;
  int best_rank = -1;
  bool block_named = false;
  FOR_EACH_KEY (row, tables) {
    if (!matches(row->block, block)) continue;
    block_named = block_named || !is_wild(row->block);
    if (name && !matches(row->name, name)) continue;
    const int rank = 2 * !is_wild(row->block) + !is_wild(row->name);
    if (rank <= best_rank) continue;
    best = row;
    best_rank = rank;
  }
  return best_rank == 0 && block_named ? NULL : best;
}

/* A name cut short or padded out, as `cfl_number` is for `cfl`, counts as near. */
static int name_distance(const char *known, const char *name) {
  const size_t shared = LESSER(strlen(known), strlen(name));
  const int distance = text_distance(known, name);
  return shared >= 3 && strncasecmp(known, name, shared) == 0 ? LESSER(distance, 2) : distance;
}

static const char *last_part(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* The row's block, numbered like `block` if it is a wildcard. The caller frees the result. */
static char *block_like(const Key *row, const char *block) {
  const char *number = block + strlen(block);
  while (number > block && number[-1] >= '0' && number[-1] <= '9') number--;
  if (!is_wild(row->block)) return alloc_format("%s", row->block);
  return alloc_format("%.*s%s", (int)strcspn(row->block, "*"), row->block, *number ? number : "N");
}

static int row_distance(const Key *row, const char *block, const char *name) {
  char *known = block_like(row, block);
  const int whole = text_distance(known, block);
  const int last = name_distance(last_part(known), last_part(block));
  free(known);
  if (!name) return 100 * LESSER(whole, 2 * last + 1) + whole;
  if (is_wild(row->name)) return INT_MAX;
  /* The right name in another block ranks between one typo and two in this block. */
  const int edits = name_distance(row->name, last_part(name));
  return matches(row->block, block) ? 200 * edits : 300 * (edits + 1) + whole;
}

char *keys_nearest(KeyTables tables, const char *block, const char *name) {
  const Key *best = NULL;
  int least = INT_MAX;
  FOR_EACH_KEY (row, tables) {
    const int distance = row_distance(row, block, name);
    if (distance >= least) continue;
    best = row;
    least = distance;
  }
  if (!best) return NULL;
  char *home = block_like(best, block);
  if (!name) return home;
  char *path = alloc_format("%s/%s", matches(best->block, block) ? block : home, best->name);
  free(home);
  return path;
}
