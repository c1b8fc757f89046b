// jobd-append SHELL COMMAND...: runs a job whose stdout and stderr may be files that jobs on other
// hosts append to. On a network file system such appends overwrite each other, so there the job
// writes to pipes, and this program appends their data under the file's lock. Locking makes the
// file system's client fetch the file's size, and unlocking makes it flush the data.
#include <sys/statfs.h>

#include "program.h"

enum { FAILURE = 255 };
enum { GRACE_MS = 1000 };  // for children that outlive the command

static bool lost_output;

static void handle_failure(const char *message) {
  dprintf(STDERR_FILENO, "%s\n", message);
  _exit(FAILURE);
}

static bool is_on_network(int fd) {
  enum {
    NFS = 0x6969,
    CIFS = 0xff534d42,
    SMB2 = 0xfe534d42,
    PLAN9 = 0x01021997,
    FUSE = 0x65735546
  };
  struct statfs system;
  uint32_t type = fstatfs(fd, &system) == 0 ? system.f_type : 0;
  return type == NFS || type == CIFS || type == SMB2 || type == PLAN9 || type == FUSE;
}

static bool same_file(int one, int other) {
  struct stat a, b;
  return fstat(one, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

// Returns false at the end of the pipe. One read empties a pipe, so no write of the job's is split.
static bool copy(int pipe, int file) {
  static char data[CHUNK];
  ssize_t count = read(pipe, data, sizeof data), written = 0;
  if (count <= 0) return false;
  if (fcntl(file, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) < 0) lost_output = true;
  for (ssize_t done = 0; done < count && (written = write(file, data + done, count - done)) > 0;)
    done += written;
  if (written <= 0 || fdatasync(file) < 0) lost_output = true;
  fcntl(file, F_SETLK, &(struct flock){.l_type = F_UNLCK});
  return true;
}

__attribute__((noreturn)) static void exit_like(int status) {
  if (status == 0 && lost_output)
    fail("jobd: the job's output could not be locked or written whole");
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  prctl(PR_SET_DUMPABLE, 0);
  raise(WTERMSIG(status));
  sigprocmask(SIG_UNBLOCK, &fatal, NULL);
  _exit(128 + WTERMSIG(status));
}

int main(int argc, char **argv) {
  failure_handler = handle_failure;
  if (argc < 3) fail("jobd-append is a part of jobd");
  struct program program = {.argv = argv + 2, .env = environ, .shell = argv[1]};
  if (!is_on_network(STDOUT_FILENO) && !is_on_network(STDERR_FILENO)) exec_program(&program);

  // Signals reach the job through its process group. Only PWR comes to this process alone.
  sigset_t all, original;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &original);
  int out[2], err[2], signals = signalfd(-1, &all, SFD_CLOEXEC), status;
  bool merged = same_file(STDOUT_FILENO, STDERR_FILENO);
  pid_t job = signals < 0 || pipe2(out, O_CLOEXEC) < 0 || pipe2(err, O_CLOEXEC) < 0 ? -1 : fork();
  if (job < 0) fail("jobd: cannot start the job: %m");
  if (job == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(out[1], STDOUT_FILENO);
    dup2(merged ? out[1] : err[1], STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &original, NULL);
    exec_program(&program);
  }
  close(out[1]);
  close(err[1]);

  struct pollfd fds[] = {{signals, POLLIN, 0}, {out[0], POLLIN, 0}, {err[0], POLLIN, 0}};
  // Once the job has ended, one read empties each pipe. Children that still write get a few more.
  for (int rounds_left = 16; job || ((fds[1].fd >= 0 || fds[2].fd >= 0) && rounds_left-- > 0);) {
    if (poll(fds, 3, job ? -1 : GRACE_MS) == 0) break;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
      if (fds[fd].revents && !copy(fds[fd].fd, fd)) fds[fd].fd = -1;
    }
    struct signalfd_siginfo info;
    if (fds[0].revents && read(signals, &info, sizeof info) > 0 && job) {
      if (info.ssi_signo == SIGPWR) kill(job, SIGPWR);
      if (waitpid(job, &status, WNOHANG) == job) job = 0;
    }
  }
  exit_like(status);
}
