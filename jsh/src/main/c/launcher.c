// jsh and jobctl. The launcher describes its process to the daemon, and then does as it is told.
#include "launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "program.h"

enum {
  FAILURE = 255,
  ANSWER_MS = 3000,  // a daemon that leaves a signal unanswered this long is frozen
  RETRY_MS = 50,     // between looks at a stdin that is ready, but not for us
  ORPHAN_MS = 250,   // for a job to be ended once its daemon has gone
};

static int daemon_fd;
static struct buffer from_daemon, to_daemon;
static enum { UNWANTED, READING, PEEKING } input;
static int ending_signal;  // the last one forwarded that would have ended us
static bool awaiting_answer, lost_data, output_closed[3];

static void vcomplain(const char *format, va_list arguments) {
  char message[PATH_MAX + 200];
  vsnprintf(message, sizeof message, format, arguments);
  dprintf(STDERR_FILENO, "%s: %s\n",
          strcmp(program_invocation_short_name, "jobctl") ? "jsh" : "jobctl", message);
}

__attribute__((format(printf, 1, 2))) static void complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vcomplain(format, arguments);
  va_end(arguments);
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vcomplain(format, arguments);
  _exit(FAILURE);
}

void stream_failed(const char *action) {
  complain("cannot %s: %s", action, strerror(errno));
  lost_data = true;
}

int above_stdio(int fd) {
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(fd);
  return moved;
}

static void daemon_gone(void) {
  if (ending_signal) die_by(ending_signal);
  complain("jobd on this host ended before the command did; see its log, and run `jobd start`");
  if (!getenv("MAKELEVEL")) _exit(FAILURE);
  poll(NULL, 0, ORPHAN_MS);
  die_by(SIGHUP);  // make deletes a half-written target only after a signal
}

// A daemon that has hung up may have answered first, so a failure is left for the next read to
// find.
static void send_frames(void) {
  while (buffered(&to_daemon) > 0) {
    if (drain(&to_daemon, daemon_fd) < 0 && errno != EINTR) to_daemon.start = to_daemon.end = 0;
  }
}

static void send_byte(enum to_daemon type, int value) {
  size_t mark = begin_frame(&to_daemon, type);
  put_number(&to_daemon, value, 1);
  end_frame(&to_daemon, mark);
  send_frames();
}

static void forward_signals(void) {
  for (int number; (number = next_signal());) {
    send_byte(SIGNAL, number);
    if (number == SIGTSTP) {
      stop_self();
    } else if (number != SIGCONT) {
      ending_signal = number;
      awaiting_answer = true;
    }
  }
}

// The daemon hangs up on us if the job has died by a signal while our reader is stalled.
static void await_room(int fd) {
  struct pollfd fds[] = {{fd, POLLOUT, 0}, {ending_signal ? daemon_fd : -1, POLLRDHUP, 0}};
  if (ppoll(fds, 2, NULL, original_mask()) > 0 && !fds[0].revents) die_by(ending_signal);
}

static void write_output(int fd, const unsigned char *data, size_t size) {
  while (size > 0 && !output_closed[fd]) {
    if (ending_signal) await_room(fd);
    allow_signals(true);
    errno = EINTR;
    ssize_t count =
        signal_pending() ? -1 : write(fd, data, ending_signal && size > PIPE_BUF ? PIPE_BUF : size);
    allow_signals(false);
    if (count >= 0) {
      data += count;
      size -= count;
    } else if (errno == EAGAIN) {
      await_room(fd);
    } else if (errno != EINTR) {
      if (errno != EPIPE) stream_failed(fd == STDOUT_FILENO ? "write stdout" : "write stderr");
      output_closed[fd] = true;
      send_byte(OUTPUT_FAILED, fd);
    }
    forward_signals();
  }
}

static void exec_in_place(struct frame *f) {
  struct program program = take_program(f);
  char *directory = take_string(f);
  if (*directory && chdir(directory) < 0)
    fail("cannot enter %s: %s; check -C", directory, strerror(errno));
  if (take_number(f, 1) && !freopen("/dev/null", "r", stdin))
    fail("/dev/null: %s", strerror(errno));
  allow_signals(true);
  forward_signals();
  if (ending_signal) die_by(ending_signal);
  exec_program(&program);
}

static void obey(struct frame *f) {
  int value;
  awaiting_answer = false;
  switch (f->type) {
    case WRITE:
      value = take_number(f, 1) == STDOUT_FILENO ? STDOUT_FILENO : STDERR_FILENO;
      write_output(value, f->at, remaining(f));
      break;
    case EXIT:
      value = take_number(f, 1);
      _exit(value == 0 && lost_data ? FAILURE : value);
    case DIE:
      die_by(take_number(f, 1));
    case EXEC:
      exec_in_place(f);
      break;
    case READ:
      input = take_number(f, 1) ? PEEKING : READING;
      break;
    case SETTLE:
      input = UNWANTED;
      settle_input(take_number(f, 8));
      break;
    case NOTED:
      break;
    default:
      fail("jobd is of another version; restart it");
  }
}

static void receive(void) {
  ssize_t count = fill(&from_daemon, daemon_fd, 4 * CHUNK);
  if (count == 0 || (count < 0 && errno != EINTR)) daemon_gone();
  for (struct frame f; next_frame(&from_daemon, &f);) obey(&f);
}

int main(int argc, char **argv) {
  if (argc == 0) return FAILURE;
  daemon_fd = connect_daemon(argv);
  put_hello(&to_daemon, argv, ignored_signals());
  signal(SIGPIPE, SIG_IGN);
  send_frames();
  catch_signals();

  for (bool retrying = false;;) {
    struct pollfd fds[] = {{daemon_fd, POLLIN, 0},
                           {input && !retrying ? STDIN_FILENO : -1, POLLIN, 0}};
    int ms = awaiting_answer ? ANSWER_MS : RETRY_MS;
    struct timespec limit = {ms / 1000, ms % 1000 * 1000000};
    int ready = ppoll(fds, 2, awaiting_answer || retrying ? &limit : NULL, original_mask());
    if (ready == 0 && awaiting_answer) die_by(ending_signal);
    forward_signals();
    retrying = ready > 0 && fds[1].revents && !put_input(&to_daemon, input == PEEKING);
    if (buffered(&to_daemon) > 0) input = UNWANTED;
    send_frames();
    if (ready > 0 && fds[0].revents) receive();
  }
}
