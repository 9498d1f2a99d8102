#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for fallocate()
#include "output/hdf5/draft.h"

#include "base/file.h"
#include "perf/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { SPARE_BYTES = 16 << 10, GRACE_SECONDS = 3 };

/* For MPI's error handler: it is given no context, and MPI attaches none to a file. HDF5's own
 * state is as global, so a build whose ranks share a process has no HDF5. */
static Draft *open_draft;

static void fail(Draft *draft, const char *cause) {
  error_set(&draft->error, STATUS_FAILED, "cannot write %s: %s", draft->dump->path, cause);
}

static herr_t fail_with_entry(unsigned depth, const H5E_error2_t *entry, void *draft) {
  (void)depth;
  char cause[200];
  snprintf(cause, sizeof cause, "HDF5: %.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
  fail(draft, cause);
  return 0;
}

static _Noreturn void end_job(const Draft *draft) {
  watchdog_deadline(LAST_WORDS_SECONDS);
  unlink(draft->path);
  char status[1024];
  snprintf(status, sizeof status, "failed: cannot write %s: %s (on rank %d)", draft->dump->path,
           strerror(draft->cause), draft->world.rank);
  fprintf(stderr, "stoa: error: %s\n", status + strlen("failed: "));
  const LastWords *last_words = &draft->dump->last_words;
  if (last_words->say) last_words->say(status, last_words->context);
  _Exit(STATUS_FAILED);
}

static void *count_down(void *draft) {
  for (unsigned left = GRACE_SECONDS; left > 0;) left = sleep(left);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  end_job(draft);
}

/* Without a thread to be had, a hang is left to the watchdog. */
static void start_countdown(Draft *draft, int cause) {
  if (draft->cause) return;
  draft->cause = cause ? cause : EIO;
  draft->counting = draft->world.ranks > 1 && !draft->world.perf->no_threads &&
                    pthread_create(&draft->countdown, NULL, count_down, draft) == 0;
}

static void stop_countdown(Draft *draft) {
  if (!draft->counting) return;
  pthread_cancel(draft->countdown);
  pthread_join(draft->countdown, NULL);
}

/* MPI calls that succeed also set errno, so only the values that a disk gives count. */
static int disk_error(void) {
  const int cause = errno;
  const bool believed =
      cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO || cause == ESTALE;
  return believed ? cause : 0;
}

/* HDF5 may go on from here into a collective call that the other ranks never make. */
// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature
static void on_mpi_error(MPI_File *file, int *code, ...) {
  (void)file, (void)code;
  const int cause = disk_error();
  fail(open_draft, strerror(cause ? cause : EIO));
  start_countdown(open_draft, cause);
}

static void catch_mpi_errors(Draft *draft) {
  MPI_File *file = NULL;
  if (H5Fget_vfd_handle(draft->file, H5P_DEFAULT, (void **)&file) < 0) return;
  open_draft = draft;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_create_errhandler(on_mpi_error, &handler);
  MPI_File_set_errhandler(*file, handler);
  MPI_Errhandler_free(&handler);
}

/* Open MPI can drop a failed write and report success, so errno counts whatever the result. */
hid_t draft_check(Draft *draft, hid_t result) {
  const int cause = disk_error();
  if (result >= 0 && !cause) return result;
  if (cause) fail(draft, strerror(cause));
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, fail_with_entry, draft); /* the first is the root cause */
  fail(draft, "HDF5 failed");
  start_countdown(draft, cause);
  return result;
}

static Status agree(Draft *draft) {
  const Status status = world_agree(draft->world, &draft->error);
  errno = 0;
  return status;
}

/* Returns 0 or an errno. Where space cannot be claimed ahead, the free space has to do. */
static int claim(int descriptor, off_t from, off_t bytes) {
  if (fallocate(descriptor, FALLOC_FL_KEEP_SIZE, from, bytes) == 0) return 0;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) return errno;
  struct statvfs disk;
  if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0) return 0;
  return (double)disk.f_bavail * (double)disk.f_frsize < (double)bytes ? ENOSPC : 0;
}

Status draft_reserve(Draft *draft, double bytes) {
  /* H5Fget_filesize() fails on a file that MPI-IO has written to. */
  const off_t size =
      draft->file < 0 ? 0 : draft_check(draft, H5Fget_file_image(draft->file, NULL, 0));
  const off_t more = (off_t)bytes + SPARE_BYTES;
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)(size + more) > limit.rlim_cur)
    fail(draft, strerror(EFBIG));
  const int cause = draft->descriptor >= 0 ? claim(draft->descriptor, size, more) : 0;
  if (cause) fail(draft, strerror(cause));
  return agree(draft);
}

Status draft_open(Draft *draft, const Dump *dump) {
  const World world = dump->state->world;
  uint32_t tag = draft_tag();
  COLLECTIVE(world.perf, MPI_Bcast(&tag, 1, MPI_UINT32_T, 0, world.mpi));
  *draft = (Draft){.dump = dump,
                   .world = world,
                   .path = draft_path(dump->path, tag),
                   .descriptor = -1,
                   .file = H5I_INVALID_HID};
  if (world.rank == 0) {
    draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (draft->descriptor < 0) fail(draft, strerror(errno));
  }
  TRY(draft_reserve(draft, 0));

  const hid_t access = library_file_access();
  /* From this format on, headers and chunk indices carry HDF5's own checksums. */
  H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
  if (world.ranks > 1) {
    H5Pset_fapl_mpio(access, world.mpi, MPI_INFO_NULL);
    /* With independent metadata writes, HDF5 misbehaves once a chunk index outgrows its cache. */
    H5Pset_coll_metadata_write(access, true);
  }
  const hid_t file = H5Fcreate(draft->path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  if (file >= 0) errno = 0; /* opening tries out things that may fail harmlessly */
  draft->file = draft_check(draft, file);
  H5Pclose(access);
  if (world.ranks > 1) catch_mpi_errors(draft);
  draft->transfer = H5Pcreate(H5P_DATASET_XFER);
  if (world.ranks > 1) H5Pset_dxpl_mpio(draft->transfer, H5FD_MPIO_COLLECTIVE);
  return agree(draft);
}

/* HDF5 is left unusable if it cannot close a file. */
static void close_file(Draft *draft) {
  draft_check(draft, H5Fflush(draft->file, H5F_SCOPE_GLOBAL));
  agree(draft);
  if (draft_check(draft, H5Fclose(draft->file)) < 0) {
    stop_countdown(draft);
    end_job(draft);
  }
  agree(draft);
}

static bool set_aside(const char *path) {
  char *backup = backup_path(path);
  const bool kept = rename(path, backup) == 0;
  if (kept)
    fprintf(stderr, "stoa: warning: %s is from another run, and is kept as %s\n", path, backup);
  free(backup);
  return kept;
}

/* The truncation gives back the space that was claimed and not used. */
static void publish(Draft *draft) {
  struct stat written;
  bool whole = draft->error.status == STATUS_OK && fstat(draft->descriptor, &written) == 0 &&
               ftruncate(draft->descriptor, written.st_size) == 0 &&
               (fsync(draft->descriptor) == 0 || errno == EINVAL);
  whole = close(draft->descriptor) == 0 && whole;
  const Dump *dump = draft->dump;
  if (whole && (!dump->keeps_old || set_aside(dump->path)) && rename(draft->path, dump->path) == 0)
    return;
  fail(draft, strerror(errno));
  unlink(draft->path);
}

Status draft_close(Draft *draft, Error *error) {
  agree(draft);
  if (draft->transfer > 0) H5Pclose(draft->transfer);
  if (draft->file >= 0) close_file(draft);
  stop_countdown(draft);
  if (draft->descriptor >= 0) publish(draft);
  free(draft->path);
  if (agree(draft) == STATUS_OK) return STATUS_OK;
  error_set(error, STATUS_FAILED, "%s", draft->error.message);
  return STATUS_FAILED;
}
