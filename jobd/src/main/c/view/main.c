// jobd-view ADDRESS TOKEN: runs the job that the daemon at that address has for the token.
// jobd-view: tries each step of making a view, and exits with the number of the first that fails.
#include <sys/statfs.h>

#include "view.h"

static void report_failure(const char *message) {
  clear(&to_daemon);
  size_t mark = begin_frame(&to_daemon, FAILED);
  put_string(&to_daemon, message);
  end_frame(&to_daemon, mark);
  send_frames(NULL, 0);
  _exit(1);
}

// Signals are for the job, which shares this process's group. This process only watches for CHLD.
static pid_t start_child(int *signals) {
  sigset_t all, child = {0};
  sigfillset(&all);
  sigaddset(&child, SIGCHLD);
  sigprocmask(SIG_SETMASK, &all, NULL);
  sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t pid = (*signals = signalfd(-1, &child, SFD_CLOEXEC)) < 0 ? -1 : fork();
  if (pid < 0) fail("cannot fork: %m");
  if (pid == 0) signal(SIGCHLD, inherited), sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
  return pid;
}

// Returns the child's wait status, and says whether it has left other processes running.
static int watch(pid_t child, int listener, int signals, bool *has_leftovers) {
  for (;;) {
    struct pollfd fds[] = {{listener, POLLIN, 0}, {signals, POLLIN, 0}};
    poll(fds, 2, -1);
    if (fds[0].revents && !handle_call(listener)) fail("cannot let a system call go on: %m");
    send_frames(NULL, 0);
    if (!fds[1].revents || read(signals, &(struct signalfd_siginfo){0}, 128) <= 0) continue;
    int status, child_status = -1;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
      child_status = pid == child ? status : child_status;
    *has_leftovers = pid == 0;
    if (child_status >= 0) return child_status;
  }
}

static enum step try_steps(void) {
  enum step failed = make_mount(geteuid(), getegid(), (int[FD_COUNT]){0});
  if (failed) return failed;
  int listener = filter_calls(), signals;
  if (listener < 0) return FILTER_CALLS;
  if (start_child(&signals) == 0) close(listener), _exit(kill(getpid(), 0));
  return handle_call(listener) ? WORKS : FILTER_CALLS;
}

static struct frame enter_mount(const char *token) {
  size_t mark = begin_frame(&to_daemon, HELLO);
  put_string(&to_daemon, token);
  end_frame(&to_daemon, mark);
  send_frames(NULL, 0);
  int fds[FD_COUNT] = {-1, -1, -1};
  struct frame f = receive_frame(fds);
  if (f.type == MOUNT) {
    uid_t uid = take_number(&f, 4);
    if (make_mount(uid, take_number(&f, 4), fds) != WORKS) fail("cannot mount it: %m");
    end_frame(&to_daemon, begin_frame(&to_daemon, MOUNTED));
    send_frames(fds, FD_COUNT);
    f = receive_frame((int[2]){0});
  } else {
    join_mount(fds);
  }
  // If the daemon dies, the mount must lose its last server.
  for (int i = 0; i < FD_COUNT; i++) close_fd(&fds[i]);
  return f;
}

int main(int argc, char **argv) {
  if (argc != 3) return try_steps();
  connect_daemon(argv[1]);
  failure_handler = report_failure;
  struct frame f = enter_mount(argv[2]);
  enter_root(take_word(&f));
  if (chdir(take_word(&f)) < 0) fail("cannot enter the job's directory: %m");
  struct program program = take_program(&f);
  // The job inherits this process's environment. The frame has only the variables that may be lost
  // on the way, because they name something that this host lacks.
  for (char **variable = program.env; *variable; variable++) putenv(*variable);

  int listener = filter_calls(), signals;
  if (listener < 0) fail("cannot filter system calls: %m");
  pid_t child = start_child(&signals);
  if (child == 0) exec_program(&(struct program){program.argv, environ, program.shell});
  bool has_leftovers;
  int status = watch(child, listener, signals, &has_leftovers);
  free_program(&program);

  // The daemon answers this only after the writes of mapped files, which the kernel has queued.
  statfs("/", &(struct statfs){0});
  size_t mark = begin_frame(&to_daemon, DONE);
  put_number(&to_daemon, WIFSIGNALED(status), 1);
  put_number(&to_daemon, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), 1);
  put_number(&to_daemon, has_leftovers, 1);
  end_frame(&to_daemon, mark);
  send_frames(NULL, 0);
  _exit(status != 0);
}
