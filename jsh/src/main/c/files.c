// The launcher touches the user's files on the daemon's behalf: the token that proves a directory
// to be shared, and the target of a recipe that is interrupted.
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "directory.h"
#include "launcher.h"

static int token_directory;
static char *token, *target;
static struct stat at_start;  // of the target; all zeros if it was not there
static bool signalled, there_at_signal;
static int deletions = -1;  // in the target's directory, since the signal

int place_token(struct frame *f) {
  remove_token();
  char *directory = take_string(f), *name = take_string(f);
  token_directory = above_stdio(open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC));
  token = name;
  int error = token_directory < 0 ? errno : change_token(token_directory, token, true);
  if (error) token = NULL;
  free(directory);
  return error;
}

void remove_token(void) {
  if (!token) return;
  change_token(token_directory, token, false);
  close(token_directory);
  token = NULL;
}

// A signal can overtake this order. The job has run by then, so the target counts as touched.
void guard_target(struct frame *f) {
  target = take_string(f);
  if (ending_signal) {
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
  there_at_signal = access(target, F_OK) == 0;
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
  return !there_at_signal;
}

// make deletes the target as soon as it is interrupted, and never looks again, though the job may
// have gone on writing for a moment. A file that has appeared since is removed. One that make has
// kept, as precious or not yet touched, is given a time at which it will be made again.
void mend_target(void) {
  struct stat now;
  if (!signalled || lstat(target, &now) < 0 || !S_ISREG(now.st_mode)) return;
  if (now.st_ino == at_start.st_ino &&
      memcmp(&now.st_mtim, &at_start.st_mtim, sizeof now.st_mtim) == 0)
    return;
  if (was_deleted()) {
    unlink(target);
  } else {
    // Not quite its old time, or a make that was not itself interrupted would think it untouched.
    set_time(AT_FDCWD, target,
             (struct timespec){at_start.st_ino ? at_start.st_mtim.tv_sec - 1 : 1, 0});
  }
}
