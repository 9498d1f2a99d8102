/* stoa-record: runs a program with the recording library preloaded. It makes no MPI call. */
#include "base/alloc.h"
#include "base/file.h"
#include "record/recording.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libstoa-record.so"

static const char usage[] =
    "usage: mpirun -n RANKS stoa-record [-o FOLDER] PROGRAM [ARGUMENT ...]\n\n"
    "Records the traffic of a dynamically linked MPI program in FOLDER [traffic], in place of any\n"
    "earlier recording there. `stoa-perf traffic FOLDER` describes it.\n";

__attribute__((noreturn)) static void refuse(const char *what, const char *name) {
  fprintf(stderr, "stoa-record: error: %s %s: %s\n", what, name, strerror(errno));
  exit(STATUS_BAD_INPUT);
}

/* The absolute path, since the program may change its directory. */
static char *make_folder(const char *folder) {
  if (make_directories(folder, &(Error){0}) != STATUS_OK) refuse("cannot make the folder", folder);
  char *inside = alloc_format("%s/.", folder); /* fails if it is not a folder */
  char *path = access(inside, W_OK) == 0 ? realpath(folder, NULL) : NULL;
  if (!path) refuse("cannot write in", folder);
  free(inside);
  return path;
}

static void prepend(const char *variable, const char *value) {
  const char *others = getenv(variable);
  char *list = others && *others ? alloc_format("%s:%s", value, others) : alloc_format("%s", value);
  setenv(variable, list, 1);
  free(list);
}

/* The library lies where it was installed, or where it was built. */
static void preload(void) {
  static const char *const places[] = {"src/record", "../lib/stoa"};
  char *home = realpath("/proc/self/exe", NULL);
  if (!home) refuse("cannot find", "itself");
  *strrchr(home, '/') = '\0';
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    char *path = alloc_format("%s/%s/" LIBRARY, home, places[i]);
    const bool found = access(path, R_OK) == 0, spaced = strchr(path, ' ');
    if (found) prepend("LD_PRELOAD", spaced ? LIBRARY : path); /* a space would split it */
    *strrchr(path, '/') = '\0';
    if (found && spaced) prepend("LD_LIBRARY_PATH", path);
    free(path);
    if (!found) continue;
    free(home);
    return;
  }
  refuse("cannot find " LIBRARY " from", home);
}

int main(int argc, char **argv) {
  const char *folder = "traffic";
  if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
    return fputs(usage, stdout) < 0;
  for (int flag = 0; (flag = getopt(argc, argv, "+o:")) != -1 || optind == argc; folder = optarg)
    if (flag != 'o') {
      fputs(usage, stderr);
      return STATUS_BAD_INPUT;
    }
  char *path = make_folder(folder);
  setenv(FOLDER_VARIABLE, path, 1);
  free(path);
  preload();
  execvp(argv[optind], argv + optind);
  refuse("cannot run", argv[optind]);
}
