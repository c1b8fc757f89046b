// jobd-spawn's parts, and the frames between a supervisor and the JVM (docs/protocol.md).
#pragma once

#include <sys/ioctl.h>

#include "frame.h"
#include "program.h"

enum to_job { START = 1, INPUT, SIGNAL, CLOSE_OUTPUT, CREDIT, KILL, RENEW, RESIZE, LOOK };
enum from_job { OUTPUT = 1, INPUT_TAKEN, ENDED, NOT_STARTED, READY, SIGHT };

// What a job has on one of its first three descriptors.
enum plumbing {
  CLOSED,
  DEV_NULL,
  PIPE,
  SAME_AS_STDOUT,
  SCREEN,    // output only: a terminal in all but its line discipline, so that compilers use colour
  TERMINAL,  // stdin only: the job's controlling terminal, which is then its stdout and stderr too
};

struct launch {
  uint64_t deadline_ms;  // of the lease, on CLOCK_MONOTONIC
  struct program program;
  char *directory;
  mode_t umask;
  uint32_t ignored_signals;
  enum plumbing streams[3];
  struct winsize window;
  int nice;
  char **inputs;        // to revalidate
  struct frame checks;  // each a path, and the identity that it must have
};

// A job that has been started. Descriptors that it does not have are -1.
struct child {
  pid_t pid;  // also its process group
  bool has_terminal;
  int fds[3];       // our ends of its pipes
  int stdin_gauge;  // a copy of its own end of stdin, to see how much it left unread
};

// Why a job did not start.
enum obstacle { NO_OBSTACLE = -1, DIRECTORY, RESOURCES, LEASE };

uint64_t now_ms(void);
void close_fd(int *fd);

// child.c: sets errno along with an obstacle.
struct launch take_launch(struct frame *f);
void free_launch(struct launch *launch);
enum obstacle start_child(const struct launch *launch, struct child *child);

struct winsize take_window(struct frame *f);

// look.c: answers LOOK.
void put_sight(struct buffer *out, struct frame *f);

// session.c: kills every process of a session but the caller, and waits for them to go.
void end_session(pid_t session);

// supervisor.c: runs the jobs that the JVM sends over this socket, one after another.
__attribute__((noreturn)) void supervise(int socket);
