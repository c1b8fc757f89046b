// Starts a job's first process, which inherits nothing from the daemon.
#include <pwd.h>
#include <sys/statfs.h>
#include <termios.h>

#include "supervisor.h"

// Why the child did not execute the command. Until it does, it shares this process's memory.
static volatile enum refusal refused;
static volatile int refused_errno;

__attribute__((noreturn)) static void refuse(enum refusal why) {
  refused_errno = errno;
  refused = why;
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

// What a job that starts in its user's home gets, as under ssh. For other jobs both are NULL.
struct login {
  const char *home, *shell;
};

// A shell that /etc/shells does not list, such as nologin, is of no use to a job.
static struct login find_login(void) {
  struct passwd *user = getpwuid(geteuid());
  struct login login = {.home = getenv("HOME") ?: user ? user->pw_dir : "/"};
  for (const char *listed; user && (listed = getusershell());) {
    if (strcmp(listed, user->pw_shell) == 0) login.shell = user->pw_shell;
  }
  endusershell();
  return login;
}

static bool names_unusable_directory(const char *variable, const char *prefix, int mode) {
  size_t length = strlen(prefix);
  return strncmp(variable, prefix, length) == 0 && variable[length] == '/' &&
         access(variable + length, mode) < 0;
}

// Only this host, as this user, can tell whether the caller's directories exist here.
static void adapt_environment(char **env, struct login login) {
  static char home[PATH_MAX + 8], shell[PATH_MAX + 8];
  char **kept = env;
  for (; *env; env++) {
    if (login.home && strncmp(*env, "HOME=", 5) == 0)
      snprintf(*env = home, sizeof home, "HOME=%s", login.home);
    if (login.shell && strncmp(*env, "SHELL=", 6) == 0)
      snprintf(*env = shell, sizeof shell, "SHELL=%s", login.shell);
    if (!names_unusable_directory(*env, "TMPDIR=", F_OK) &&
        !names_unusable_directory(*env, "XDG_RUNTIME_DIR=", W_OK))
      *kept++ = *env;
  }
  *kept = NULL;
}

static bool has_temporary_space(const struct launch *launch) {
  const char *directory = "/tmp";
  for (char **variable = launch->program.env; *variable; variable++) {
    if (strncmp(*variable, "TMPDIR=/", 8) == 0) directory = *variable + 7;
  }
  struct statfs disk;
  return !launch->temporary_bytes || statfs(directory, &disk) < 0 ||
         ((!disk.f_blocks || disk.f_bavail * disk.f_bsize >= launch->temporary_bytes) &&
          (!disk.f_files || disk.f_ffree > 0));
}

__attribute__((noreturn, noinline)) static void exec_job(const struct launch *launch,
                                                         struct login login, const int opened[3]) {
  const char *home = login.home;
  setpgid(0, 0);
  revalidate_path(launch->directory);
  // As with ssh, a user whose home is missing starts at the root.
  if (chdir(home ?: launch->directory) < 0 && (!home || chdir("/") < 0)) refuse(DIRECTORY);
  revalidate(launch->inputs);
  struct frame checks = launch->checks;
  for (uint64_t count = take_number(&checks, 4); count > 0; count--) {
    if (!is_expected(&checks, launch->directory)) refuse(DIRECTORY);
  }
  adapt_environment(launch->program.env, login);
  if (!has_temporary_space(launch)) errno = ENOSPC, refuse(RESOURCES);
  // A file server may have taken long to answer.
  if (now_ms() >= launch->deadline_ms) refuse(LEASE);

  if (!join_cgroup()) refuse(RESOURCES);
  umask(launch->umask);
  int fds[3] = {opened[0], opened[1], opened[2]};
  if (!provide_files(&launch->detached, &launch->program)) refuse(RESOURCES);
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    if (launch->streams[fd] == OUTPUT_FILE && (fds[fd] = open_output(&launch->detached, fd)) < 0)
      refuse(OUTPUT_FILES);
  }
  if (launch->nice) (void)!nice(launch->nice);
  bool terminal = launch->streams[STDIN_FILENO] == TERMINAL;
  if (terminal) tcsetpgrp(fds[STDIN_FILENO], getpid());
  for (int fd = 0; fd < 3; fd++) {
    int source = terminal                                                       ? fds[STDIN_FILENO]
                 : fd == STDERR_FILENO && launch->streams[fd] == SAME_AS_STDOUT ? STDOUT_FILENO
                                                                                : fds[fd];
    if (source < 0 || dup2(source, fd) < 0) close(fd);
  }
  for (int number = 1; number < 32; number++) {
    if (launch->ignored_signals & 1u << number) signal(number, SIG_IGN);
  }
  if (!(launch->ignored_signals & 1u << SIGPIPE)) signal(SIGPIPE, SIG_DFL);
  sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  exec_program(&launch->program);
}

static bool open_terminal(const struct launch *launch, bool controlling, int *parent_end,
                          int *job_end) {
  const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  struct termios mode;
  if ((*parent_end = posix_openpt(flags | O_NONBLOCK)) < 0 || unlockpt(*parent_end) < 0 ||
      (*job_end = ioctl(*parent_end, TIOCGPTPEER, flags)) < 0 || tcgetattr(*job_end, &mode) < 0) {
    return false;
  }
  mode.c_iflag |= IUTF8;
  if (!controlling) {
    // The bytes pass unchanged, and a program that tries to read here meets the end at once.
    cfmakeraw(&mode);
    mode.c_cc[VMIN] = 0;
  }
  return tcsetattr(*job_end, TCSANOW, &mode) == 0 &&
         ioctl(*parent_end, TIOCSWINSZ, &launch->window) == 0 &&
         (!controlling || ioctl(*job_end, TIOCSCTTY, 0) == 0);
}

static bool open_stream(const struct launch *launch, int fd, int *parent_end, int *job_end) {
  enum stream_kind kind = launch->streams[fd];
  if (kind == TERMINAL || kind == RAW_TERMINAL)
    return open_terminal(launch, kind == TERMINAL, parent_end, job_end);
  if (kind == DEV_NULL) return (*job_end = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0;
  if (kind != PIPE) return true;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return false;
  *parent_end = ends[fd == STDIN_FILENO];
  *job_end = ends[fd != STDIN_FILENO];
  // A pipe of one page is writable only when empty, which shows when the job has read it all.
  if (fd == STDIN_FILENO && fcntl(*parent_end, F_SETPIPE_SZ, 1) < 0) return false;
  return fcntl(*parent_end, F_SETFL, O_NONBLOCK) == 0;
}

// Returns once the child has executed or exited. vfork spares a copy of the page tables.
__attribute__((noinline)) static pid_t spawn(const struct launch *launch, const int fds[3]) {
  char **own_environment = environ;
  struct login login = strcmp(launch->directory, "~") == 0 ? find_login() : (struct login){0};
  pid_t pid = vfork();
  if (pid == 0) exec_job(launch, login, fds);
  environ = own_environment;
  return pid;
}

static bool open_streams(const struct launch *launch, struct child *child, int job_end[3]) {
  child->has_terminal = launch->streams[STDIN_FILENO] == TERMINAL;
  for (int fd = 0; fd < (child->has_terminal ? 1 : 3); fd++) {
    if (!open_stream(launch, fd, &child->fds[fd], &job_end[fd])) return false;
  }
  return !child->has_terminal ||
         (child->fds[STDOUT_FILENO] = fcntl(child->fds[STDIN_FILENO], F_DUPFD_CLOEXEC, 0)) >= 0;
}

void start_child(const struct launch *launch, struct child *child, struct buffer *out) {
  *child = (struct child){.fds = {-1, -1, -1}, .stdin_copy = -1};
  int job_end[3] = {-1, -1, -1};
  refused = NO_REFUSAL;
  if (!open_streams(launch, child, job_end) || (child->pid = spawn(launch, job_end)) < 0) {
    refused_errno = errno;
    refused = RESOURCES;
  }
  if (refused != NO_REFUSAL) {
    put_not_started(out, refused,
                    refused == LEASE                                  ? "its lease ran out"
                    : refused == RESOURCES && refused_errno == ENOSPC ? "its /tmp is full"
                                                                      : strerror(refused_errno));
    if (child->pid > 0) waitpid(child->pid, NULL, 0);
    child->pid = 0;
    for (int fd = 0; fd < 3; fd++) close_fd(&child->fds[fd]);
  } else if (launch->streams[STDIN_FILENO] == PIPE) {
    child->stdin_copy = job_end[STDIN_FILENO];
    job_end[STDIN_FILENO] = -1;
  }
  for (int fd = 0; fd < 3; fd++) close_fd(&job_end[fd]);
}
