// Keeps the half-written target of an interrupted recipe from looking up to date.
#include <libgen.h>
#include <sys/inotify.h>

#include "launcher.h"

static char *target;
static struct stat at_start;  // of the target; all zeros if it was not there
static bool signalled, existed_at_signal;
static int deletions = -1;  // an inotify watch on the target's directory, since the signal

// If a signal came before GUARD_TARGET, the job has already run, so the target counts as changed.
void guard_target(struct frame *f) {
  target = take_string(f);
  if (fatal_signal) {
    watch_target();
  } else {
    lstat(target, &at_start);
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
    set_mtime(AT_FDCWD, target,
              (struct timespec){at_start.st_ino ? at_start.st_mtim.tv_sec - 1 : 1, 0});
  }
}
