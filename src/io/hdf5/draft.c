#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for fallocate()
#include "io/hdf5/draft.h"

#include "perf/agree.h"
#include "perf/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { SPARE_BYTES = 16 << 10 };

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

/* Open MPI can drop a failed write and report success, so errno counts whatever the result. */
hid_t draft_check(Draft *draft, hid_t result) {
  const int cause = is_disk_error(errno) ? errno : 0;
  if (result >= 0 && !cause) return result;
  if (cause) fail(draft, strerror(cause));
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, fail_with_entry, draft); /* the first is the root cause */
  fail(draft, "HDF5 failed");
  if (!draft->sentry.trouble) draft->sentry.trouble = cause ? cause : EIO;
  return result;
}

static _Noreturn void end_job(int cause, void *context) {
  const Draft *draft = context;
  watchdog_deadline(LAST_WORDS_SECONDS);
  unlink(draft->path);
  char status[1024];
  snprintf(status, sizeof status, "failed: cannot write %s: %s (on rank %d)", draft->dump->path,
           strerror(cause), draft->comm->rank);
  fprintf(stderr, "stoa: error: %s\n", status + strlen("failed: "));
  const LastWords *last_words = &draft->dump->last_words;
  if (last_words->say) last_words->say(status, last_words->context);
  _Exit(STATUS_FAILED);
}

static Status agree(Draft *draft) {
  const Status status = perf_agree(draft->comm->perf, &draft->error, draft->comm->mpi);
  errno = 0;
  return status;
}

/* Returns 0 or an errno. Where space cannot be claimed ahead, the free space has to do. */
static int claim(int descriptor, off_t from, off_t bytes) {
#ifdef __linux__
  if (fallocate(descriptor, FALLOC_FL_KEEP_SIZE, from, bytes) == 0) return 0;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) return errno;
#endif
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
  errno = 0; /* this failure is none of the sentry's business */
  return agree(draft);
}

Status draft_open(Draft *draft, const Dump *dump) {
  const Comm *comm = dump->grid->setup.comm;
  long id = (long)getpid();
  MPI_Bcast(&id, 1, MPI_LONG, 0, comm->mpi);
  *draft = (Draft){.dump = dump,
                   .comm = comm,
                   .path = alloc_format("%s.%ld.part", dump->path, id),
                   .descriptor = -1,
                   .file = H5I_INVALID_HID};
  if (comm->rank == 0) {
    draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (draft->descriptor < 0) fail(draft, strerror(errno));
  }
  TRY(draft_reserve(draft, 0));

  const hid_t access = library_file_access();
  if (comm->ranks > 1) H5Pset_fapl_mpio(access, comm->mpi, MPI_INFO_NULL);
  const hid_t file = H5Fcreate(draft->path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  if (file >= 0) errno = 0; /* opening tries out things that may fail harmlessly */
  if (comm->ranks > 1) sentry_start(&draft->sentry, end_job, draft);
  draft->file = draft_check(draft, file);
  H5Pclose(access);
  draft->transfer = H5Pcreate(H5P_DATASET_XFER);
  if (comm->ranks > 1) H5Pset_dxpl_mpio(draft->transfer, H5FD_MPIO_COLLECTIVE);
  return agree(draft);
}

/* HDF5 is left unusable if it cannot close a file. */
static void close_file(Draft *draft) {
  draft_check(draft, H5Fflush(draft->file, H5F_SCOPE_GLOBAL));
  agree(draft);
  if (draft_check(draft, H5Fclose(draft->file)) < 0) end_job(draft->sentry.trouble, draft);
  agree(draft);
}

/* The truncation gives back the space that was claimed and not used. */
static void publish(Draft *draft) {
  struct stat written;
  bool whole = draft->error.status == STATUS_OK && fstat(draft->descriptor, &written) == 0 &&
               ftruncate(draft->descriptor, written.st_size) == 0 &&
               (fsync(draft->descriptor) == 0 || errno == EINVAL);
  whole = close(draft->descriptor) == 0 && whole;
  if (whole && rename(draft->path, draft->dump->path) == 0) return;
  fail(draft, strerror(errno));
  unlink(draft->path);
}

Status draft_close(Draft *draft, Error *error) {
  agree(draft);
  if (draft->transfer > 0) H5Pclose(draft->transfer);
  if (draft->file >= 0) close_file(draft);
  sentry_stop(&draft->sentry);
  if (draft->descriptor >= 0) publish(draft);
  free(draft->path);
  if (agree(draft) == STATUS_OK) return STATUS_OK;
  error_set(error, STATUS_FAILED, "%s", draft->error.message);
  return STATUS_FAILED;
}
