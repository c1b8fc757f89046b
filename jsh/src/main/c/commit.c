// Makes the changes of a job that ran in a view: all of them, or none. New files are staged under
// temporary names first, and whatever is replaced or removed is kept under one until the end.
#include <sys/syscall.h>

#include "launcher.h"

// See FileChange.java.
enum action {
  HOLD_LINK,
  HOLD_SYMLINK,
  REMOVE,
  REMOVE_DIRECTORY,
  MAKE_DIRECTORY,
  MERGE_DIRECTORY,
  CREATE,
  REPLACE,
  OVERWRITE,
  SET_MODE,
  SET_TIME,
  TOUCH,
};
enum { MAX_TEMPORARIES = 1 << 16 };

struct change {
  enum action action;
  uint32_t temporary;
  char *path, *other;
  int64_t value;
  struct stat before;  // of the path; all zeros if it was not there
};

static char *temporaries[MAX_TEMPORARIES];
static uint32_t temporary_count;
static int staging = -1, staging_error;  // the file that is being staged, and the first errno

// Temporaries are numbered in the order in which they are made.
static const char *new_temporary(const char *directory) {
  static uint64_t serial;
  if (temporary_count == MAX_TEMPORARIES ||
      asprintf(&temporaries[temporary_count], "%s/%s%d-%llx", directory, TEMPORARY_PREFIX, getpid(),
               (unsigned long long)(serial = serial ? serial + 1 : now_ms() << 16)) < 0)
    fail("the job has changed too many files");
  return temporaries[temporary_count++];
}

static const char *temporary(uint32_t number) {
  return number < temporary_count ? temporaries[number] : "";
}

// A file server may report a full disk only when the file is closed.
static void end_staging(void) {
  if (staging >= 0 && close(staging) < 0 && !staging_error) staging_error = errno;
  staging = -1;
}

const char *stage_piece(const char *directory, struct frame *f) {
  bool first = take_number(f, 1);
  mode_t mode = take_number(f, 4);
  if (first) {
    end_staging();
    staging =
        above_stdio(open(new_temporary(directory), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (staging < 0 || fchmod(staging, mode) < 0) staging_error = staging_error ?: errno;
  }
  while (!staging_error && remaining(f) > 0) {
    ssize_t count = write(staging, f->at, remaining(f));
    if (count < 0) staging_error = errno;
    if (count > 0) f->at += count;
  }
  return staging_error ? strerror(staging_error) : "";
}

bool discard_staged(void) {
  end_staging();
  bool removed = false;
  while (temporary_count > 0) {
    removed |= unlink(temporaries[--temporary_count]) == 0;
    free(temporaries[temporary_count]);
  }
  staging_error = 0;
  return removed;
}

static int rename_with(const char *from, const char *to, int flags) {
  return syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, flags);
}

// NFS has neither of renameat2's flags, but it has hard links.
static int create(const char *staged, const char *path) {
  int result = rename_with(staged, path, RENAME_NOREPLACE);
  return result < 0 && errno == EINVAL ? link(staged, path) : result;
}

// Leaves the old file under the staged file's name.
static int exchange(const char *staged, const char *path) {
  int result = rename_with(staged, path, RENAME_EXCHANGE);
  if (result == 0 || errno != EINVAL) return result;
  char old[PATH_MAX + 4];
  snprintf(old, sizeof old, "%s~", staged);
  if (link(path, old) < 0) return -1;
  int error = rename(staged, path) < 0 ? errno : 0;
  if (error || rename(old, staged) < 0) unlink(old);
  return (errno = error) ? -1 : 0;
}

static int set_time(const char *path, struct timespec modified) {
  return utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, modified},
                   AT_SYMLINK_NOFOLLOW);
}

static int make_directory(const char *path, mode_t mode) {
  if (mkdir(path, 0700) < 0) return -1;
  int error = chmod(path, mode) < 0 ? errno : 0;
  if (error) rmdir(path);
  return (errno = error) ? -1 : 0;
}

static int apply(struct change *c) {
  if (lstat(c->path, &c->before) < 0) c->before = (struct stat){0};
  int64_t nanos = (c->value % 1000000000 + 1000000000) % 1000000000;
  switch (c->action) {
    case HOLD_LINK:
      return linkat(AT_FDCWD, c->other, AT_FDCWD, new_temporary(c->path), 0);
    case HOLD_SYMLINK:
      return symlink(c->other, new_temporary(c->path));
    case REMOVE:
      c->temporary = temporary_count;
      return S_ISDIR(c->before.st_mode) ? (errno = EISDIR, -1)
                                        : rename(c->path, new_temporary(c->other));
    case REMOVE_DIRECTORY:
      return rmdir(c->path);
    case MERGE_DIRECTORY:
      if (!c->before.st_mode && make_directory(c->path, c->value) == 0) return 0;
      return lstat(c->path, &c->before) == 0 && S_ISDIR(c->before.st_mode) ? 0
                                                                           : (errno = ENOTDIR, -1);
    case MAKE_DIRECTORY:
      return make_directory(c->path, c->value);
    case OVERWRITE:
      c->action = c->before.st_mode ? REPLACE : CREATE;
      return apply(c);
    case CREATE:
      return create(temporary(c->temporary), c->path);
    case REPLACE:
      return S_ISDIR(c->before.st_mode) ? (errno = EISDIR, -1)
                                        : exchange(temporary(c->temporary), c->path);
    case SET_MODE:
      return chmod(c->path, c->value);
    case SET_TIME:
      return set_time(c->path, (struct timespec){(c->value - nanos) / 1000000000, nanos});
    case TOUCH:
      return utimensat(AT_FDCWD, c->path, NULL, AT_SYMLINK_NOFOLLOW);
  }
  return errno = EINVAL, -1;
}

static void undo(const struct change *c) {
  enum action action = c->action;
  if (action == REMOVE || action == REPLACE) rename(temporary(c->temporary), c->path);
  if (action == REMOVE_DIRECTORY) make_directory(c->path, c->before.st_mode & 07777);
  if ((action == MAKE_DIRECTORY || action == MERGE_DIRECTORY) && !c->before.st_mode) rmdir(c->path);
  if (action == CREATE) unlink(c->path);
  if (action == SET_MODE) chmod(c->path, c->before.st_mode & 07777);
  if (action == SET_TIME || action == TOUCH) set_time(c->path, c->before.st_mtim);
}

const char *apply_changes(struct frame *f, char failed_path[PATH_MAX]) {
  end_staging();
  size_t count = take_number(f, 4), done = 0;
  struct change *changes = calloc(count + 1, sizeof *changes);
  if (!changes) fail("out of memory");
  for (struct change *c = changes; c < changes + count; c++) {
    c->action = take_number(f, 1);
    c->temporary = take_number(f, 4);
    c->path = take_string(f);
    c->other = take_string(f);
    c->value = take_number(f, 8);
  }
  int error = staging_error ?: is_interrupted() ? EINTR : 0;
  while (!error && done < count) error = apply(&changes[done]) < 0 ? errno : (done++, 0);
  // make deletes its target when it is interrupted, and would not see one that appeared after that.
  if (!error && is_interrupted()) error = EINTR;
  snprintf(failed_path, PATH_MAX, "%s", done < count ? changes[done].path : "");
  while (error && done > 0) undo(&changes[--done]);
  // Removing the replaced files changes the times of their directories, so set the job's again.
  if (discard_staged() && !error) {
    for (struct change *c = changes; c < changes + count; c++)
      if (c->action == SET_TIME || c->action == TOUCH) apply(c);
  }
  for (size_t i = 0; i < count; i++) free(changes[i].path), free(changes[i].other);
  free(changes);
  return error ? strerror(error) : "";
}
