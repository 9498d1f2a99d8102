#include "report/log.h"

#define RULE "# ---------------------------------------------------\n"

void log_variables(const Physics *physics) {
  const char *const *names = physics->package->field_names;
  printf("# Variables in use:\n" RULE "# Name  Components  Role\n" RULE
         "# %-4s  %-10d  stored and exchanged\n"
         "# %-4s  %-10d  derived where needed\n" RULE,
         names[FIELD_STATE], physics->nvar, names[FIELD_DERIVED], physics->nvar);
}

void log_setup_complete(void) { puts("\nSetup complete, executing driver...\n"); }

static double rate(double zone_cycles, double seconds) {
  return zone_cycles > 0 ? zone_cycles / seconds : 0;
}

void log_cycle(Moment moment, Interval interval, double wsec_total, bool adaptive) {
  const double wsec_step = interval.wsec - interval.wsec_amr;
  printf("cycle=%lld time=%.16e dt=%.16e zone-cycles/wsec_step=%.2e wsec_total=%.2e wsec_step=%.2e",
         (long long)moment.cycle, moment.time, moment.dt, rate(interval.zone_cycles, wsec_step),
         wsec_total, wsec_step);
  if (adaptive)
    printf(" zone-cycles/wsec=%.2e wsec_AMR=%.2e", rate(interval.zone_cycles, interval.wsec),
           interval.wsec_amr);
  putchar('\n');
}

void log_mesh_structure(const Mesh *mesh) {
  const Domain *domain = mesh->domain;
  int counts[MESH_MAX_LEVELS];
  const int finest = mesh_level_counts(mesh, counts);
  printf("Root grid = %d x %d x %d MeshBlocks\n", domain->root_blocks[0], domain->root_blocks[1],
         domain->root_blocks[2]);
  printf("Total number of MeshBlocks = %d\n", mesh->count);
  printf("Number of physical refinement levels = %d\n", finest);
  printf("Number of logical  refinement levels = %d\n", domain->root_level + finest);
  for (int level = 0; level <= finest; level++)
    if (counts[level] > 0)
      printf("  Physical level = %d (logical level = %d): %d MeshBlocks, cost = %d\n", level,
             domain->root_level + level, counts[level], counts[level]);
}

void log_mesh(const Mesh *mesh, bool is_new) {
  puts(is_new ? "-------------- New Mesh structure after (de)refinement -------------"
              : "---------------------- Current Mesh structure ----------------------");
  log_mesh_structure(mesh);
  puts("--------------------------------------------------------------------");
}

/* Parthenon's stream keeps the format of the last cycle line. */
static void print_real(const Ending *ending, const char *label, double value) {
  printf(ending->printed_cycles ? "%s%.2e" : "%s%g", label, value);
}

void log_summary(const State *state, Moment moment, const Ending *ending) {
  if (ending->interruption) printf("\nTerminating on %s\n", ending->interruption);
  puts(ending->completed ? "\nDriver completed." : "\nDriver timed out.  Restart to continue.");
  print_real(ending, "time=", moment.time);
  printf(" cycle=%lld\n", (long long)moment.cycle);
  print_real(ending, "tlim=", ending->time_limit);
  printf(" nlim=%lld\n", (long long)ending->cycle_limit);
  if (state->mesh->domain->refinement == REFINEMENT_ADAPTIVE)
    printf("\nNumber of MeshBlocks = %d; %lld  created, %lld destroyed during this simulation.\n",
           state->mesh->count, (long long)state->created, (long long)state->destroyed);
  print_real(ending, "\nwalltime used = ", ending->wsec_total);
  print_real(ending, "\nzone-cycles/wallsecond = ", rate(ending->zone_cycles, ending->wsec_total));
  putchar('\n');
}
