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
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "directory.h"
#include "program.h"

enum {
  FAILURE = 255,
  ANSWER_MS = 3000,  // a daemon that leaves a signal unanswered this long is frozen
  RETRY_MS = 50,     // between looks at a stdin that is ready, but not for us
  ORPHAN_MS = 250,   // for a job to be ended once its daemon has gone
};

int daemon_fd = -1, ending_signal;
static struct buffer from_daemon, to_daemon;
static enum { UNWANTED, READING, PEEKING } input;
static bool awaiting_answer, lost_data, wary;

// A program that we run for the daemon, and end as it ends.
static struct {
  pid_t pid;
  bool ended;
  int status;
} child;

static char message[PATH_MAX + 200];  // of the last complaint

static void vcomplain(const char *format, va_list arguments) {
  vsnprintf(message, sizeof message, format, arguments);
  const char *name = program_invocation_short_name;
  dprintf(STDERR_FILENO, "%s: %s\n", strcmp(name, "jobctl") == 0 ? name : "jsh", message);
}

__attribute__((format(printf, 1, 2))) static void complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vcomplain(format, arguments);
  va_end(arguments);
}

// So that the job's status in history is the one that its caller sees.
static void report_failure(void) {
  struct buffer out = {0};
  size_t mark = begin_frame(&out, FAILED);
  put_string(&out, message);
  end_frame(&out, mark);
  send(daemon_fd, out.data, buffered(&out), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void leave(enum from_daemon how, int value) {
  set_raw(false);
  remove_token();
  mend_target();
  conclude_drafts(false);
  if (how == DIE) die_by(value);
  if (value == 0 && lost_data) report_failure();
  _exit(value == 0 && lost_data ? FAILURE : value);
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_raw(false);
  vcomplain(format, arguments);
  static bool reported;
  if (!reported) reported = true, report_failure();
  leave(EXIT, FAILURE);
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
  daemon_fd = -1;
  if (child.pid) return;
  set_raw(false);
  if (!ending_signal)
    complain("jobd on this host ended before the command did; see its log, and run `jobd start`");
  if (!ending_signal && !getenv("MAKELEVEL")) leave(EXIT, FAILURE);
  poll(NULL, 0, ORPHAN_MS);
  leave(DIE, ending_signal ? ending_signal
                           : SIGHUP);  // make deletes a half-written target only after a signal
}

// A daemon that has hung up may have answered first, so a failure is left for the next read to
// find.
static void send_frames(void) {
  while (buffered(&to_daemon) > 0) {
    if (drain(&to_daemon, daemon_fd) < 0 && errno != EINTR) to_daemon.start = to_daemon.end = 0;
  }
}

void send_byte(enum to_daemon type, int value) {
  size_t mark = begin_frame(&to_daemon, type);
  put_number(&to_daemon, value, 1);
  end_frame(&to_daemon, mark);
  send_frames();
}

static void resized(void) {
  size_t mark = begin_frame(&to_daemon, RESIZED);
  put_window(&to_daemon);
  end_frame(&to_daemon, mark);
  send_frames();
}

static void reap_child(void) {
  if (!child.pid || child.ended || waitpid(child.pid, &child.status, WNOHANG) <= 0) return;
  child.ended = awaiting_answer = true;
  size_t mark = begin_frame(&to_daemon, CHILD_ENDED);
  put_number(&to_daemon, WIFSIGNALED(child.status), 1);
  put_number(&to_daemon,
             WIFSIGNALED(child.status) ? WTERMSIG(child.status) : WEXITSTATUS(child.status), 1);
  end_frame(&to_daemon, mark);
  send_frames();
}

static void forward(int number) {
  bool ending = number != SIGTSTP && number != SIGCONT;
  if (child.pid) {
    if (!child.ended) kill(child.pid, number);
    if (!ending) send_byte(SIGNAL, number);
  } else {
    if (ending) {
      watch_target();
      ending_signal = number;
      awaiting_answer = true;
    }
    send_byte(SIGNAL, number);
  }
  if (number == SIGTSTP) {
    bool was_raw = set_raw(false);
    stop_self();
    set_raw(was_raw);
  }
}

void handle_signals(void) {
  for (int number; (number = next_signal());) {
    if (number == SIGCHLD) {
      reap_capture(&to_daemon, false);
      send_frames();
      reap_child();
    } else if (number == SIGWINCH) {
      resized();
    } else {
      forward(number);
    }
  }
}

// A signal that came while the daemon was deciding was meant for this program.
static struct program take_successor(struct frame *f) {
  allow_signals(true);
  allow_signals(false);
  handle_signals();
  if (ending_signal) leave(DIE, ending_signal);
  return take_program(f);
}

static void exec_in_place(struct frame *f) {
  struct program program = take_successor(f);
  char *directory = take_string(f);
  if (*directory && chdir(directory) < 0)
    fail("cannot enter %s: %s; check -C", directory, strerror(errno));
  if (take_number(f, 1) && !freopen("/dev/null", "r", stdin))
    fail("/dev/null: %s", strerror(errno));
  release_signals();
  exec_program(&program);
}

static void spawn_child(struct frame *f) {
  reap_capture(&to_daemon, true);  // both would write the same dependency file

  struct program program = take_successor(f);
  if ((child.pid = fork()) < 0) fail("cannot start %s: %s", program.argv[0], strerror(errno));
  if (child.pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    release_signals();
    exec_program(&program);
  }
  free_program(&program);
}

static void report_token(int error) {
  size_t mark = begin_frame(&to_daemon, TOKEN_DONE);
  put_string(&to_daemon, error ? strerror(error) : "");
  end_frame(&to_daemon, mark);
}

static void obey(struct frame *f) {
  awaiting_answer = child.ended;
  if (wary && f->type != WRITE && f->type != EXIT && f->type != DIE)
    fail("root and system users take no orders from a system daemon; run this as an ordinary user");
  switch (f->type) {
    case WRITE:
      return write_output(f);
    case EXIT:
    case DIE:
      leave(f->type, take_number(f, 1));
    case EXEC:
      return exec_in_place(f);
    case READ:
      input = take_number(f, 1) ? PEEKING : READING;
      return;
    case SETTLE:
      input = UNWANTED;
      return settle_input(take_number(f, 8));
    case NOTED:
      return;
    case RAW:
      set_raw(take_number(f, 1));
      return;
    case INSPECT:
      return put_inspection(&to_daemon, f);
    case PLACE_TOKEN:
      return report_token(place_token(f));
    case REMOVE_TOKEN:
      remove_token();
      return report_token(0);
    case GUARD:
      return guard_target(f);
    case REVALIDATE:
      return revalidate(take_words(f));
    case SPAWN:
      return spawn_child(f);
    case OPEN:
      return open_output(f);
    case FETCH:
      return put_fetched(&to_daemon, f);
    case CAPTURE:
      return capture(&to_daemon, f);
    case DRAFT:
      return open_draft(f);
    case CONCLUDE:
      return conclude_drafts(take_number(f, 1));
    default:
      fail("jobd is of another version; restart it");
  }
}

static void receive(void) {
  ssize_t count = fill(&from_daemon, daemon_fd, 4 * CHUNK);
  if (count == 0 || (count < 0 && errno != EINTR)) daemon_gone();
  for (struct frame f; next_frame(&from_daemon, &f);) obey(&f);
  send_frames();
}

int main(int argc, char **argv) {
  if (argc == 0) return FAILURE;
  daemon_fd = connect_daemon(argv, &wary);
  put_hello(&to_daemon, argv, wary ? (char *[]){NULL} : environ, ignored_signals());
  signal(SIGPIPE, SIG_IGN);
  send_frames();
  catch_signals();

  for (bool retrying = false; !child.ended || daemon_fd >= 0;) {
    struct pollfd fds[] = {{daemon_fd, POLLIN, 0},
                           {input && !retrying ? STDIN_FILENO : -1, POLLIN, 0}};
    int ms = awaiting_answer ? ANSWER_MS : RETRY_MS;
    struct timespec limit = {ms / 1000, ms % 1000 * 1000000};
    int ready = ppoll(fds, 2, awaiting_answer || retrying ? &limit : NULL, original_mask());
    if (ready == 0 && awaiting_answer) break;
    handle_signals();
    retrying = ready > 0 && fds[1].revents && !put_input(&to_daemon, input == PEEKING);
    if (buffered(&to_daemon) > 0) input = UNWANTED;
    send_frames();
    if (ready > 0 && fds[0].revents) receive();
  }
  if (!child.ended) leave(DIE, ending_signal);
  if (WIFSIGNALED(child.status)) leave(DIE, WTERMSIG(child.status));
  leave(EXIT, WEXITSTATUS(child.status));
}
