/* MPICH 4.0 with UCX over TCP hangs in MPI_Finalize, whatever the program, if one rank enters it
 * while another is still in its last call. This preload keeps those two moments apart. */
#include <mpi.h>
#include <unistd.h>

int MPI_Finalize(void) {
  usleep(500000);
  return PMPI_Finalize();
}
