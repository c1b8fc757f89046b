// Starts a job's first process, with nothing of the daemon's in it.
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "directory.h"
#include "spawn.h"

// What the child tells us if it gives up.
static volatile struct {
  enum obstacle obstacle;
  int error;
} * verdict;
static struct account account;

struct winsize take_window(struct frame *f) {
  struct winsize window = {.ws_row = take_number(f, 4)};
  window.ws_col = take_number(f, 4);
  return window;
}

struct launch take_launch(struct frame *f) {
  struct launch launch = {0};
  launch.deadline_ms = take_number(f, 8);
  launch.nice = take_number(f, 1);
  launch.wholly = take_number(f, 1);
  launch.temporary_bytes = take_number(f, 4);
  launch.user = take_string(f);
  launch.program = take_program(f);
  launch.umask = take_number(f, 4);
  launch.ignored_signals = take_number(f, 4);
  for (int fd = 0; fd < 3; fd++) launch.streams[fd] = take_number(f, 1);
  launch.window = take_window(f);
  launch.directory = take_string(f);
  launch.inputs = take_words(f);
  launch.checks = *f;
  for (uint64_t count = take_number(f, 4); count > 0; count--) {
    take_word(f);
    for (int part = 0; part < 3; part++) take_number(f, 8);
  }
  if (f->type == DETACH) launch.detachment = take_detachment(f);
  return launch;
}

void free_launch(struct launch *launch) {
  free_program(&launch->program);
  free(launch->directory);
  free(launch->inputs);
  free(launch->user);
  free_detachment(&launch->detachment);
}

__attribute__((noreturn)) static void give_up(enum obstacle why) {
  verdict->error = errno;
  verdict->obstacle = why;
  _exit(1);
}

// A zero in what is expected matches anything.
static bool is_expected(struct frame *checks, const char *directory) {
  const char *path = take_word(checks);
  if (strcmp(path, directory) != 0) revalidate_path(path);
  struct identity found = identify(path);
  uint64_t parts[] = {found.device, found.mount, found.inode};
  for (int i = 0; i < 3; i++) {
    uint64_t expected = take_number(checks, 8);
    if (!found.inode || (expected && expected != parts[i])) return false;
  }
  return true;
}

// Only this host, as this user, can tell whether the caller's TMPDIR exists here, or where home is.
static void localize(char **env, bool at_home) {
  static char home[PATH_MAX + 8];
  char **kept = env;
  for (; *env; env++) {
    if (at_home && strncmp(*env, "HOME=", 5) == 0) {
      snprintf(*env = home, sizeof home, "HOME=%s", account.home);
    }
    if (strncmp(*env, "TMPDIR=/", 8) != 0 || access(*env + 7, F_OK) == 0) *kept++ = *env;
  }
  *kept = NULL;
}

static bool has_temporary_space(const struct launch *launch) {
  const char *folder = "/tmp";
  for (char **variable = launch->program.env; *variable; variable++) {
    if (strncmp(*variable, "TMPDIR=/", 8) == 0) folder = *variable + 7;
  }
  struct statfs disk;
  return !launch->temporary_bytes || statfs(folder, &disk) < 0 ||
         ((!disk.f_blocks || disk.f_bavail * disk.f_bsize >= launch->temporary_bytes) &&
          (!disk.f_files || disk.f_ffree > 0));
}

__attribute__((noreturn, noinline)) static void become(const struct launch *launch,
                                                       const int plumbed[3]) {
  setpgid(0, 0);
  // Nothing that the user gave us is acted on before this.
  if (!become_account(&account)) give_up(RESOURCES);
  bool at_home = strcmp(launch->directory, "~") == 0;
  revalidate_path(launch->directory);
  // As with ssh, a user whose home is missing starts at the root.
  if (chdir(at_home ? account.home : launch->directory) < 0 && (!at_home || chdir("/") < 0))
    give_up(DIRECTORY);
  revalidate(launch->inputs);
  struct frame checks = launch->checks;
  for (uint64_t count = take_number(&checks, 4); count > 0; count--) {
    if (!is_expected(&checks, launch->directory)) give_up(DIRECTORY);
  }
  localize(launch->program.env, at_home);
  if (!has_temporary_space(launch)) errno = ENOSPC, give_up(RESOURCES);
  // A file server may have kept us waiting.
  if (now_ms() >= launch->deadline_ms) give_up(LEASE);

  umask(launch->umask);
  int fds[3] = {plumbed[0], plumbed[1], plumbed[2]};
  if (!provide_files(&launch->detachment, &launch->program)) give_up(RESOURCES);
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    if (launch->streams[fd] == OUTPUT_FILE && (fds[fd] = open_output(&launch->detachment, fd)) < 0)
      give_up(FILES);
  }
  if (launch->nice) (void)!nice(launch->nice);
  bool terminal = launch->streams[STDIN_FILENO] == TERMINAL;
  if (terminal) tcsetpgrp(fds[STDIN_FILENO], getpid());
  for (int fd = 0; fd < 3; fd++) {
    int source = terminal                                ? fds[STDIN_FILENO]
                 : launch->streams[fd] == SAME_AS_STDOUT ? STDOUT_FILENO
                                                         : fds[fd];
    if (source < 0 || dup2(source, fd) < 0) close(fd);
  }
  for (int number = 1; number < 32; number++) {
    if (launch->ignored_signals & 1u << number) signal(number, SIG_IGN);
  }
  if (!(launch->ignored_signals & 1u << SIGPIPE)) signal(SIGPIPE, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  exec_program(&launch->program);
}

static bool open_terminal(const struct launch *launch, bool controlling, int *ours, int *theirs) {
  const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  struct termios mode;
  if ((*ours = posix_openpt(flags | O_NONBLOCK)) < 0 || unlockpt(*ours) < 0 ||
      (*theirs = ioctl(*ours, TIOCGPTPEER, flags)) < 0 || tcgetattr(*theirs, &mode) < 0) {
    return false;
  }
  mode.c_iflag |= IUTF8;
  if (!controlling) {
    // The bytes pass unchanged, and a program that tries to read here meets the end at once.
    cfmakeraw(&mode);
    mode.c_cc[VMIN] = 0;
  }
  return tcsetattr(*theirs, TCSANOW, &mode) == 0 &&
         ioctl(*ours, TIOCSWINSZ, &launch->window) == 0 &&
         (!controlling || ioctl(*theirs, TIOCSCTTY, 0) == 0);
}

static bool plumb(const struct launch *launch, int fd, int *ours, int *theirs) {
  enum plumbing plumbing = launch->streams[fd];
  if (plumbing == TERMINAL || plumbing == SCREEN)
    return open_terminal(launch, plumbing == TERMINAL, ours, theirs);
  if (plumbing == DEV_NULL) return (*theirs = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0;
  if (plumbing != PIPE) return true;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return false;
  *ours = ends[fd == STDIN_FILENO];
  *theirs = ends[fd != STDIN_FILENO];
  // A pipe of one page is writable only when empty, which tells us when the job has read it all.
  if (fd == STDIN_FILENO && fcntl(*ours, F_SETPIPE_SZ, 1) < 0) return false;
  return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

// We wait until the child has exec'd. vfork spares a copy of our page tables and the faults that
// follow it, but a child that becomes another user must not share root's memory.
__attribute__((noinline)) static pid_t spawn(const struct launch *launch, const int fds[3]) {
  char **own_environment = environ;
  pid_t pid = account.other ? syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) : vfork();
  if (pid == 0) become(launch, fds);
  environ = own_environment;
  return pid;
}

static bool plumb_all(const struct launch *launch, struct child *child, int theirs[3]) {
  child->has_terminal = launch->streams[STDIN_FILENO] == TERMINAL;
  for (int fd = 0; fd < (child->has_terminal ? 1 : 3); fd++) {
    if (!plumb(launch, fd, &child->fds[fd], &theirs[fd])) return false;
    // The job can open /dev/stdout only if it is its own.
    if (account.other && child->fds[fd] >= 0 && fchown(theirs[fd], account.uid, -1) < 0)
      return false;
  }
  return !child->has_terminal ||
         (child->fds[STDOUT_FILENO] = fcntl(child->fds[STDIN_FILENO], F_DUPFD_CLOEXEC, 0)) >= 0;
}

void put_not_started(struct buffer *out, enum obstacle obstacle, const char *reason) {
  size_t mark = begin_frame(out, NOT_STARTED);
  put_number(out, obstacle, 1);
  put_string(out, reason);
  end_frame(out, mark);
}

void start_child(const struct launch *launch, struct child *child, struct buffer *out) {
  *child = (struct child){.fds = {-1, -1, -1}, .stdin_gauge = -1};
  const char *refusal = find_account(launch->user, &account);
  if (refusal) {
    put_not_started(out, USER, refusal);
    return;
  }
  int theirs[3] = {-1, -1, -1};
  verdict = shared_page();
  verdict->obstacle = NO_OBSTACLE;
  if (!plumb_all(launch, child, theirs) || (child->pid = spawn(launch, theirs)) < 0) {
    verdict->error = errno;
    verdict->obstacle = RESOURCES;
  }
  enum obstacle obstacle = verdict->obstacle;
  if (obstacle != NO_OBSTACLE) {
    put_not_started(out, obstacle,
                    obstacle == LEASE                                   ? "its lease ran out"
                    : obstacle == RESOURCES && verdict->error == ENOSPC ? "its /tmp is full"
                                                                        : strerror(verdict->error));
    if (child->pid > 0) waitpid(child->pid, NULL, 0);
    child->pid = 0;
    for (int fd = 0; fd < 3; fd++) close_fd(&child->fds[fd]);
  } else if (launch->streams[STDIN_FILENO] == PIPE) {
    child->stdin_gauge = theirs[STDIN_FILENO];
    theirs[STDIN_FILENO] = -1;
  }
  for (int fd = 0; fd < 3; fd++) close_fd(&theirs[fd]);
}
