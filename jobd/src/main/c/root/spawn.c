// jobd-spawn [--system SERVICE-USER MIN-UID] COMMAND...: the parent of the JVM (COMMAND) and of
// every supervisor. With --system it stays root, and puts a monitor in front of each supervisor.
// The JVM's stdin is a listening socket with no path. The first connection to it is jobd-spawn's,
// and each byte that the JVM writes there asks for one more supervisor, on a connection of its own.
#include <glob.h>
#include <sys/un.h>

#include "root.h"

enum { SHUTDOWN_MS = 3000 };  // for supervisors to end their jobs once the JVM has gone

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static socklen_t address_size = sizeof address;
static int control, signals, jvm_status;
static int exit_pipe[2];  // each child that must end with the JVM holds the writing end
static pid_t jvm;
static char scratch_pattern[PATH_MAX];  // matches the scratch directories of shipped jobs

// Jobs must inherit nothing from whoever started the daemon.
static void reset_descriptors_and_signals(void) {
  close_other_fds();
  for (int fd = 0; fd < 3; fd++)
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) fail("/dev/null: %m");
  bool nohup = signal(SIGHUP, SIG_DFL) == SIG_IGN;
  for (int number = 1; number < NSIG; number++)
    signal(number, number == SIGPIPE || (number == SIGHUP && nohup) ? SIG_IGN : SIG_DFL);
  sigset_t watched = {0};
  sigaddset(&watched, SIGCHLD), sigaddset(&watched, SIGTERM), sigaddset(&watched, SIGINT);
  if (!nohup) sigaddset(&watched, SIGHUP);
  sigprocmask(SIG_SETMASK, &watched, NULL);
  if ((signals = signalfd(-1, &watched, SFD_CLOEXEC)) < 0) fail("signalfd: %m");
}

// Once the JVM has died anyone could take its address, so the listener must be jobd-spawn's own.
static int connect_jvm(void) {
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct ucred listener;
  socklen_t size = sizeof listener;
  if (connect(fd, (struct sockaddr *)&address, address_size) < 0 ||
      getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &listener, &size) < 0 || listener.pid != getpid())
    close_fd(&fd);
  return fd;
}

static void start_jvm(char **command) {
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr *name = (struct sockaddr *)&address;
  if (bind(listener, name, sizeof address.sun_family) < 0 || listen(listener, SOMAXCONN) < 0 ||
      getsockname(listener, name, &address_size) < 0 || (control = connect_jvm()) < 0)
    fail("cannot make a socket for the JVM: %m");
  if ((jvm = fork()) < 0) fail("cannot start the JVM: %m");
  if (jvm > 0) return close_fd(&listener);
  sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
  dup2(listener, STDIN_FILENO);
  if (service.uid && !become_account(&service)) fail("cannot become the service user: %m");
  execvp(command[0], command);
  fail("cannot run %s: %m; with --system, install jobd where every user can read it", command[0]);
}

// If the fork fails, the JVM sees the connection close before READY.
static void add_supervisor(void) {
  int socket = connect_jvm();
  if (socket < 0 || fork() != 0) return close_fd(&socket);
  dup2(socket, STDIN_FILENO), dup2(exit_pipe[1], STDOUT_FILENO);
  close(socket), close(exit_pipe[1]), close(control);
  fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
  setsid();
  if (service.uid) run_monitor(signals, scratch_pattern);
  run_supervisor(false, scratch_pattern);
}

// Root learns only who owns each scratch directory. The owner removes it, unless it is in use.
static void remove_stale_scratch(void) {
  if (fork() != 0) return;
  struct account owner;
  struct stat file;
  glob_t found = {0};
  glob(scratch_pattern, GLOB_NOSORT, NULL, &found);
  for (char **path = found.gl_pathv; found.gl_pathc-- > 0; path++, wait(NULL)) {
    if (lstat(*path, &file) < 0 || fork() != 0) continue;
    if (!service.uid || (find_owner(file.st_uid, &owner) && become_user(&owner)))
      remove_if_stale(*path);
    break;
  }
  _exit(0);
}

static void handle_signal(void) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) > 0 && info.ssi_signo != SIGCHLD && jvm) kill(jvm, SIGTERM);
  for (int pid, status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid == jvm) {
      jvm = 0;
      jvm_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (status != 0) {  // this supervisor could not clean up after its job
      control_session(pid, (struct request){.action = KILL_SESSION});
      remove_stale_scratch();
    }
  }
}

int main(int argc, char **argv) {
  if (argc < 2) fail("this is a part of jobd; start it with `jobd run`");
  reset_descriptors_and_signals();
  if (argc > 4 && strcmp(argv[1], "--system") == 0) set_service_account(argv[2], argv[3]);
  const char *tmp = getenv("TMPDIR");
  snprintf(scratch_pattern, PATH_MAX, "%s/jobd-scratch-??????", tmp && *tmp == '/' ? tmp : "/tmp");
  start_jvm(argv + (service.uid ? 4 : 1));
  if (pipe2(exit_pipe, O_CLOEXEC) < 0 || chdir("/") < 0) fail("cannot start: %m");
  remove_stale_scratch();
  while (jvm) {
    struct pollfd fds[] = {{signals, POLLIN, 0}, {control, POLLIN, 0}};
    poll(fds, 2, -1);
    if (fds[0].revents) handle_signal();
    if (fds[1].revents && read(control, &(char){0}, 1) <= 0) close_fd(&control);
    if (fds[1].revents && control >= 0) add_supervisor();
  }
  close(exit_pipe[1]);
  struct pollfd fds[] = {{signals, POLLIN, 0}, {exit_pipe[0], POLLIN, 0}};
  while (!fds[1].revents && poll(fds, 2, SHUTDOWN_MS) > 0)
    if (fds[0].revents) handle_signal();
  return jvm_status;
}
