#include "base/tuning.h"

#include "base/alloc.h"

#include <ctype.h>
#include <string.h>

/* A URI, or the dotted or coloned numbers of a network address. */
static bool looks_like_address(const char *value) {
  if (strstr(value, "://") || strstr(value, "::") || strchr(value, '@')) return true;
  int dots = 0, colons = 0;
  for (const char *c = value; *c; c++) {
    dots = *c == '.' || isdigit((unsigned char)*c) ? dots + (*c == '.') : 0;
    colons = *c == ':' || isxdigit((unsigned char)*c) ? colons + (*c == ':') : 0;
    if (dots >= 3 || colons >= 5) return true;
  }
  return false;
}

bool is_tuning_variable(const char *name, const char *value) {
  static const char *const prefixes[] = {"MPICH_", "MPIR_CVAR_", "OMPI_MCA_",
                                         "FI_",    "UCX_",       "GTL_"};
  /* Secrets and addresses, and the launcher's own bookkeeping, which carries both. The last
   * is no choice of the user's: Stoa always sets it. */
  static const char *const private[] = {"key",
                                        "token",
                                        "secret",
                                        "passw",
                                        "cred",
                                        "auth",
                                        "cookie",
                                        "_uri",
                                        "addr",
                                        "_ip",
                                        "hostname",
                                        "_host",
                                        "precondition",
                                        "jobid",
                                        "mca_orte_",
                                        "mca_ess",
                                        "mca_prte_",
                                        "mca_pmix",
                                        "wdir",
                                        "runtime_query",
                                        "mpi_oversubscribe",
                                        "posix_write_datasieving"};
  bool tuning = false;
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    tuning |= strncmp(name, prefixes[i], strlen(prefixes[i])) == 0;
  char *lower = alloc_format("%s", name);
  for (char *c = lower; *c; c++) *c = (char)tolower((unsigned char)*c);
  /* Some settings only look private. */
  static const char *const harmless[] = {"_ipc", "_host_", "credit"};
  for (size_t i = 0; i < COUNT_OF(harmless); i++)
    for (char *c = lower; (c = strstr(c, harmless[i]));) *c = '-';
  for (size_t i = 0; i < COUNT_OF(private); i++) tuning &= !strstr(lower, private[i]);
  free(lower);
  return tuning && !looks_like_address(value);
}
