// jobd-spawn [--system SERVICE-USER MIN-UID] COMMAND...: the parent of the JVM (COMMAND) and of
// every supervisor. With --system these stay root, and the JVM, which reads the network, does not.
//
// The JVM's stdin is a listening socket with no path. The first connection to it is ours, and each
// byte that the JVM writes there asks for one more supervisor, on a connection of its own. When
// either side dies, the others see their connection close, and end the attached jobs that they run.
#include "spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FAREWELL_MS = 3000 };  // for supervisors to end their jobs once the JVM has gone

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static socklen_t address_size = sizeof address;
static int control, signals, jvm_status;
static pid_t jvm;

// Each supervisor that ends with the JVM holds the writing end.
static int farewell[2];

void *shared_page(void) {
  static void *page;
  if (!page) page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) fail("out of memory");
  return page;
}

void stay_behind(void) {
  close_fd(&farewell[1]);
  // Whoever reads the daemon's log is waiting for its end too.
  int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int fd = 0; fd < 3 && nowhere >= 0; fd++) dup2(nowhere, fd);
  close_fd(&nowhere);
}

// Jobs must inherit nothing from whoever started the daemon.
static void forget_inheritance(void) {
  if (syscall(SYS_close_range, 3, ~0u, 0) < 0) {
    for (long fd = 3, end = sysconf(_SC_OPEN_MAX); fd < end; fd++) close(fd);
  }
  for (int fd = 0; fd < 3; fd++) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) fail("/dev/null: %m");
  }
  for (int number = 1; number < NSIG; number++) {
    // Under nohup, the daemon goes on ignoring a hang-up.
    if (number != SIGHUP) signal(number, SIG_DFL);
  }
  signal(SIGPIPE, SIG_IGN);
}

static void watch_signals(void) {
  sigset_t watched;
  sigemptyset(&watched);
  sigaddset(&watched, SIGCHLD);
  sigaddset(&watched, SIGTERM);
  sigaddset(&watched, SIGINT);
  struct sigaction hangup;
  if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
    sigaddset(&watched, SIGHUP);
  sigprocmask(SIG_SETMASK, &watched, NULL);
  if ((signals = signalfd(-1, &watched, SFD_CLOEXEC)) < 0) fail("signalfd: %m");
}

static int listen_unnamed(void) {
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr *name = (struct sockaddr *)&address;
  if (fd < 0 || bind(fd, name, sizeof address.sun_family) < 0 || listen(fd, SOMAXCONN) < 0 ||
      getsockname(fd, name, &address_size) < 0) {
    fail("cannot make a socket for the JVM: %m");
  }
  return fd;
}

// Once the JVM has died anyone could take its address, so it must be the socket that we made.
static int dial(void) {
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct ucred listener;
  socklen_t size = sizeof listener;
  if (fd >= 0 &&
      (connect(fd, (struct sockaddr *)&address, address_size) < 0 ||
       getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &listener, &size) < 0 || listener.pid != getpid())) {
    close_fd(&fd);
  }
  return fd;
}

static void start_jvm(char **command, int listener, const struct account *service) {
  if ((jvm = fork()) < 0) fail("cannot start the JVM: %m");
  if (jvm > 0) return;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  dup2(listener, STDIN_FILENO);
  if (!become_account(service)) fail("cannot become the service user: %m");
  execvp(command[0], command);
  fail("cannot run %s: %m; with --system, install jobd where every user can read it", command[0]);
}

// If the fork fails, the JVM sees the connection close before READY.
static void add_supervisor(void) {
  int socket = dial();
  if (socket >= 0 && fork() == 0) {
    close(control);
    close(signals);
    signal(SIGHUP, SIG_DFL);
    supervise(socket);
  }
  close_fd(&socket);
}

static void handle_signal(void) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) > 0 && info.ssi_signo != SIGCHLD && jvm) kill(jvm, SIGTERM);
  pid_t pid;
  for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid == jvm) {
      jvm = 0;
      jvm_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (status != 0) {
      end_session(pid, false);  // this supervisor could not end its own job
      sweep_scratch();
    }
  }
}

int main(int argc, char **argv) {
  if (argc < 2) fail("this is a part of jobd; start it with `jobd run`");
  forget_inheritance();
  static struct account service;
  if (argc > 4 && strcmp(argv[1], "--system") == 0) {
    serve_everyone(argv[2], argv[3], &service);
    argv += 3;
  }
  watch_signals();
  int listener = listen_unnamed();
  if ((control = dial()) < 0) fail("cannot reach the JVM's socket: %m");
  start_jvm(argv + 1, listener, &service);
  close(listener);
  sweep_scratch();
  if (pipe2(farewell, O_CLOEXEC) < 0) fail("pipe: %m");
  if (chdir("/") < 0) fail("/: %m");

  while (jvm) {
    struct pollfd fds[] = {{signals, POLLIN, 0}, {control, POLLIN, 0}};
    poll(fds, 2, -1);
    if (fds[0].revents) handle_signal();
    if (fds[1].revents) {
      char requests[64];
      ssize_t count = read(control, requests, sizeof requests);
      if (count <= 0) close_fd(&control);
      while (count-- > 0) add_supervisor();
    }
  }
  close(farewell[1]);
  for (struct pollfd fds[] = {{signals, POLLIN, 0}, {farewell[0], POLLIN, 0}};
       !fds[1].revents && poll(fds, 2, FAREWELL_MS) > 0;) {
    if (fds[0].revents) handle_signal();
  }
  return jvm_status;
}
