/* A streaming JSON writer. `name` is the member's name inside an object, and NULL elsewhere. */
#ifndef STOA_BASE_JSON_H
#define STOA_BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/** Start it as `{.file = file}`. Borrows the file; write errors stay in its error flag. */
typedef struct {
  FILE *file;
  int depth;
  uint32_t is_array; /* one bit per open level */
  bool needs_comma;
} Json;

void json_object(Json *json, const char *name);
void json_array(Json *json, const char *name);
/** Closes the innermost object or array. */
void json_end(Json *json);

bool is_utf8(const char *text);
/** Bytes that are not UTF-8 become U+FFFD. A NULL value is written as null. */
void json_string(Json *json, const char *name, const char *value);
/** Reads back exactly. A value that is not finite is written as null. */
void json_real(Json *json, const char *name, double value);
void json_int(Json *json, const char *name, int64_t value);
void json_bool(Json *json, const char *name, bool value);

#endif
