#include "base/tuning.h"

#include "base/pattern.h"

#define LIBRARIES "^(MPICH|MPIR_CVAR|OMPI_MCA|FI|UCX|GTL)_"
/* `credit`, `_ipc` and `_host_` only look private. */
#define SECRETS "key|token|secret|passw|auth|cookie|cred([^i]|i[^t]|i?$)"
#define PLACES "_uri|addr|hostname|_ip([^c]|$)|_host([^_]|$)"
/* The launcher's own bookkeeping carries both of those. */
#define LAUNCHER                                                                                   \
  "precondition|jobid|mca_(orte_|ess|prte_|pmix)|wdir|runtime_query|mpi_oversubscribe"
#define SET_BY_STOA "posix_write_datasieving"
/* A URI, or the dotted or coloned numbers of a network address. */
#define ADDRESS "://|::|@|(\\.[0-9]*){2}\\.|(:[[:xdigit:]]*){4}:"

bool is_tuning_variable(const char *name, const char *value) {
  return pattern_occurs(LIBRARIES, name, 0) &&
         !pattern_occurs(SECRETS "|" PLACES "|" LAUNCHER "|" SET_BY_STOA, name, REG_ICASE) &&
         !pattern_occurs(ADDRESS, value, 0);
}
