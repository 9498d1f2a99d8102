#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Status error_set(Error *error, Status status, const char *format, ...) {
  if (error->status != STATUS_OK) return error->status;
  va_list args;
  va_start(args, format);
  vsnprintf(error->message, sizeof error->message, format, args);
  va_end(args);
  error->status = status;
  return status;
}

void error_append(Error *error, const char *format, ...) {
  const size_t length = strlen(error->message);
  va_list args;
  va_start(args, format);
  vsnprintf(error->message + length, sizeof error->message - length, format, args);
  va_end(args);
}
