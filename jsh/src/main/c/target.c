// Keeps the half-written target of an interrupted recipe from looking up to date.
#include <libgen.h>
#include <sys/inotify.h>

#include "launcher.h"

static struct timespec launched;
static char *target;
static struct stat at_start;  // of the target; all zeros if it was not there
static bool signalled, existed_at_signal;
static int deletions = -1;  // an inotify watch on the target's directory, since the signal

// File systems stamp files with the coarse clock.
void note_launch_time(void) { clock_gettime(CLOCK_REALTIME_COARSE, &launched); }

static bool changed_since_launch(const struct stat *file) {
  return file->st_ctim.tv_sec != launched.tv_sec ? file->st_ctim.tv_sec > launched.tv_sec
                                                 : file->st_ctim.tv_nsec >= launched.tv_nsec;
}

// The job does not wait for GUARD_TARGET, so it may have written the target, or been signalled,
// before this runs. In both cases at_start stays zero, and the target counts as changed.
void guard_target(struct frame *f) {
  target = take_string(f);
  struct stat file;
  if (fatal_signal) {
    watch_target();
  } else if (lstat(target, &file) == 0 && !changed_since_launch(&file)) {
    at_start = file;
  }
}

void watch_target(void) {
  if (!target || signalled) return;
  signalled = true;
  char *copy = strdup(target);
  deletions = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  if (copy) inotify_add_watch(deletions, dirname(copy), IN_DELETE);
  existed_at_signal = access(target, F_OK) == 0;
  free(copy);
}

static bool was_deleted(void) {
  const char *name = strrchr(target, '/') ? strrchr(target, '/') + 1 : target;
  _Alignas(struct inotify_event) char events[4096];
  for (ssize_t size; (size = read(deletions, events, sizeof events)) > 0;) {
    for (char *at = events; at < events + size;) {
      const struct inotify_event *event = (const void *)at;
      if (event->len && strcmp(event->name, name) == 0) return true;
      at += sizeof *event + event->len;
    }
  }
  return !existed_at_signal;
}

// make deletes the target as soon as it is interrupted, and never looks again, though the job may
// have gone on writing for a moment. A file that has appeared since is removed. One that make has
// kept, as precious or not yet touched, gets an old mtime, so that make rebuilds it.
void invalidate_target(void) {
  struct stat now;
  if (!signalled || lstat(target, &now) < 0 || !S_ISREG(now.st_mode)) return;
  if (now.st_ino == at_start.st_ino &&
      memcmp(&now.st_mtim, &at_start.st_mtim, sizeof now.st_mtim) == 0)
    return;
  if (was_deleted()) {
    unlink(target);
  } else {
    // With exactly the old mtime, a make that was not interrupted would think the file untouched.
    set_mtime(AT_FDCWD, target, (struct timespec){at_start.st_mtim.tv_sec == 1 ? 2 : 1, 0});
  }
}
