// The private directory of a shipped job. Its supervisor keeps it locked, so one that is not locked
// is stale.
#include <ftw.h>
#include <sys/file.h>

#include "supervisor.h"

static char path[PATH_MAX];
static int directory = -1;
static bool staged;
static mode_t mask;
static enum refusal refusal;
static char reason[200];
static struct buffer results;  // the paths to send back, each ended by NUL

// Keeps the first failure, which the job's START then reports.
static void note_failure(enum refusal kind, const char *what, const char *cause) {
  if (refusal != NO_REFUSAL) return;
  refusal = kind;
  snprintf(reason, sizeof reason, "%s%s", what, cause);
}

// The pattern is a path that ends in ??????.
void make_scratch(const char *pattern, struct frame *f) {
  take_bytes(f);  // the user, which only the monitor needs
  mask = take_number(f, 4);
  staged = true;
  refusal = NO_REFUSAL;
  clear(&results);
  snprintf(path, sizeof path, "%.*sXXXXXX", (int)strlen(pattern) - 6, pattern);
  if (!mkdtemp(path) ||
      (directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0) {
    note_failure(RESOURCES, "cannot make a scratch directory: ", strerror(errno));
  } else {
    flock(directory, LOCK_EX | LOCK_NB);
  }
}

bool has_scratch(void) { return staged; }

void store_piece(struct frame *f) {
  char *name = take_string(f);
  mode_t mode = take_number(f, 1) ? 0777 : 0666;
  take_number(f, 1);  // deflated: never, since the JVM inflates each piece
  if (refusal == NO_REFUSAL) {
    mode_t own = umask(mask);
    make_parents(directory, name);
    int fd = openat(directory, name,
                    O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode);
    umask(own);
    ssize_t count = fd;
    while (count >= 0 && remaining(f) > 0 && (count = write(fd, f->at, remaining(f))) > 0)
      f->at += count;
    if (count < 0 || close(fd) < 0)
      note_failure(RESOURCES, "cannot write in its scratch directory: ", strerror(errno));
    if (count < 0) close_fd(&fd);
  }
  free(name);
}

void finish_staging(struct frame *f) {
  char **names = take_words(f);
  if (refusal == NO_REFUSAL) {
    for (char **name = names; *name; name++) {
      make_parents(directory, *name);
      put(&results, *name, strlen(*name) + 1);
    }
    if (!stamps_match(directory, f)) note_failure(TOOLCHAIN, "its compiler has changed", "");
  }
  free(names);
}

bool enter_scratch(struct launch *launch, struct buffer *out) {
  if (!staged) return true;
  free(launch->directory);
  if (!(launch->directory = strdup(path))) fail("out of memory");
  if (refusal != NO_REFUSAL) put_not_started(out, refusal, reason);
  return refusal == NO_REFUSAL;
}

// same_device_only refuses a symbolic link that leads to another file system, such as /proc.
bool put_next_file(struct buffer *out, bool same_device_only, int *fd, int64_t *size) {
  if (buffered(&results) == 0) return false;
  const char *name = (const char *)results.data + results.start;
  results.start += strlen(name) + 1;
  struct stat file = {0}, own;
  *fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  const char *cause = *fd < 0 || fstat(*fd, &file) < 0 || fstat(directory, &own) < 0
                          ? strerror(errno)
                      : !S_ISREG(file.st_mode) || (same_device_only && file.st_dev != own.st_dev)
                          ? "it is not a plain file"
                          : "";
  *size = *cause ? 0 : file.st_size;
  if (*size == 0) close_fd(fd);
  size_t mark = begin_frame(out, FILE_FOLLOWS);
  put_number(out, file.st_mode & 0777, 4);
  put_number(out, *size, 8);
  put_string(out, cause);
  end_frame(out, mark);
  return true;
}

static int remove_entry(const char *name, const struct stat *file, int kind, struct FTW *place) {
  (void)file, (void)kind, (void)place;
  return remove(name);
}

// For a tree that is very deep, or that has lost its permissions.
static void remove_with_shell(const char *name) {
  pid_t pid = fork();
  if (pid == 0) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd < 3; fd++) {
      if (dup2(null, fd) < 0) close(fd);
    }
    execl("/bin/sh", "sh", "-c", "[ -h \"$0\" ] || chmod -R u+rwX \"$0\"; rm -rf \"$0\"", name,
          NULL);
    _exit(0);
  }
  if (pid > 0) waitpid(pid, NULL, 0);
}

void remove_scratch(void) {
  staged = false;
  if (directory < 0) return;
  if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0) remove_with_shell(path);
  close_fd(&directory);
}

void remove_if_stale(const char *scratch) {
  struct stat file;
  int fd = open(scratch, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  // The pause is for a directory so new that its supervisor has yet to lock it.
  if (fd >= 0 && poll(NULL, 0, 10) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
      fstat(fd, &file) == 0 && file.st_uid == geteuid())
    remove_with_shell(scratch);
}
