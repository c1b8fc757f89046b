// The private directory of a shipped job. All in it is done with its user's rights and no others.
// Its supervisor keeps it locked, so one that is not locked has been left behind.
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "directory.h"
#include "spawn.h"

static struct account account;
static char path[PATH_MAX];
static int directory = -1;
static bool staged;
static mode_t mask;
static enum obstacle obstacle;
static char trouble[200];
static struct buffer wanted;  // the paths to send back, each ended by NUL

static void name_scratch(char *name, const char *suffix) {
  const char *folder = getenv("TMPDIR");
  snprintf(name, PATH_MAX, "%s/jobd-scratch-%s", folder && *folder == '/' ? folder : "/tmp",
           suffix);
}

static void hinder(enum obstacle kind, const char *what, const char *cause) {
  if (obstacle != NO_OBSTACLE) return;
  obstacle = kind;
  snprintf(trouble, sizeof trouble, "%s%s", what, cause);
}

void stage(struct frame *f) {
  char *user = take_string(f);
  const char *refusal = find_account(user, &account);
  free(user);
  mask = take_number(f, 4);
  staged = true;
  obstacle = NO_OBSTACLE;
  wanted.start = wanted.end = 0;
  if (refusal) return hinder(USER, "", refusal);
  name_scratch(path, "XXXXXX");
  act_as(&account);
  if (!mkdtemp(path) ||
      (directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0) {
    hinder(RESOURCES, "cannot make a scratch directory: ", strerror(errno));
  } else {
    flock(directory, LOCK_EX | LOCK_NB);
  }
  act_as(NULL);
}

bool has_scratch(void) { return staged; }

void store_piece(struct frame *f) {
  char *name = take_string(f);
  mode_t mode = take_number(f, 1) ? 0777 : 0666;
  take_number(f, 1);  // the JVM has inflated it
  if (obstacle == NO_OBSTACLE) {
    act_as(&account);
    mode_t own = umask(mask);
    make_parents(directory, name);
    int fd = openat(directory, name,
                    O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode);
    umask(own);
    ssize_t count = fd;
    while (count >= 0 && remaining(f) > 0 && (count = write(fd, f->at, remaining(f))) > 0)
      f->at += count;
    if (count < 0 || close(fd) < 0)
      hinder(RESOURCES, "cannot write in its scratch directory: ", strerror(errno));
    if (count < 0) close_fd(&fd);
    act_as(NULL);
  }
  free(name);
}

void finish_staging(struct frame *f) {
  char **names = take_words(f);
  if (obstacle == NO_OBSTACLE) {
    act_as(&account);
    for (char **name = names; *name; name++) {
      make_parents(directory, *name);
      put(&wanted, *name, strlen(*name) + 1);
    }
    if (!stamps_match(directory, f)) hinder(TOOLS, "its compiler has changed", "");
    act_as(NULL);
  }
  free(names);
}

bool enter_scratch(struct launch *launch, struct buffer *out) {
  if (!staged) return true;
  free(launch->directory);
  if (!(launch->directory = strdup(path))) fail("out of memory");
  if (obstacle != NO_OBSTACLE) put_not_started(out, obstacle, trouble);
  return obstacle == NO_OBSTACLE;
}

// A link may lead anywhere in the scratch directory's file system, but not to /proc or a device.
bool put_next_file(struct buffer *out, int *fd, int64_t *size) {
  if (buffered(&wanted) == 0) return false;
  const char *name = (const char *)wanted.data + wanted.start;
  wanted.start += strlen(name) + 1;
  struct stat file = {0}, own;
  act_as(&account);
  *fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  const char *cause = *fd < 0 || fstat(*fd, &file) < 0 || fstat(directory, &own) < 0
                          ? strerror(errno)
                      : !S_ISREG(file.st_mode) || (account.other && file.st_dev != own.st_dev)
                          ? "it is not a plain file"
                          : "";
  act_as(NULL);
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
static void remove_by_force(const char *name, const struct account *owner) {
  pid_t pid = fork();
  if (pid == 0) {
    // Another user could read the daemon's environment from the process, and write to its log.
    char *clean[] = {"PATH=/usr/bin:/bin", NULL};
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd < 3; fd++) {
      if (dup2(null, fd) < 0) close(fd);
    }
    if (chdir("/") == 0 && become_account(owner))
      execle("/bin/sh", "sh", "-c", "[ -h \"$0\" ] || chmod -R u+rwX \"$0\"; rm -rf \"$0\"", name,
             NULL, owner->other ? clean : environ);
    _exit(0);
  }
  if (pid > 0) waitpid(pid, NULL, 0);
}

void drop_scratch(void) {
  staged = false;
  if (directory < 0) return;
  act_as(&account);
  bool gone = nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
  act_as(NULL);
  if (!gone) remove_by_force(path, &account);
  close_fd(&directory);
}

void sweep_scratch(void) {
  if (fork() != 0) return;
  glob_t found = {0};
  name_scratch(path, "??????");
  glob(path, GLOB_NOSORT, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    struct stat file;
    int fd = open(found.gl_pathv[i], O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    // An empty one may be so new that it has yet to be locked.
    if (fd >= 0 && poll(NULL, 0, 10) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
        fstat(fd, &file) == 0 && find_owner(file.st_uid, &account))
      remove_by_force(found.gl_pathv[i], &account);
    close_fd(&fd);
  }
  _exit(0);
}
