// jsh and jobctl. The launcher describes its process to the daemon, and carries out its frames.
#include "launcher.h"

enum {
  FAILURE = 255,
  ANSWER_MS = 3000,  // a daemon that leaves a signal unanswered this long is frozen
  RETRY_MS = 50,     // between reads of a stdin that polls as ready but yields nothing
  ORPHAN_MS = 250,   // allowed for the job's supervisor to kill it, once the daemon has gone
};

static struct buffer from_daemon;
static enum { UNWANTED, READING, PEEKING } input;
static uint64_t peek_offset;
static bool awaiting_answer;

// The program that SPAWN started. The launcher exits as this child did.
static struct {
  pid_t pid;
  bool ended;
  int status;
} child;

// Tells the daemon, so that the job's status in history is the status that the caller sees.
static void report_failure(const char *message) {
  struct buffer out = {0};
  size_t mark = begin_frame(&out, FAILED);
  put_string(&out, message);
  end_frame(&out, mark);
  send(daemon_fd, out.data, buffered(&out), MSG_DONTWAIT | MSG_NOSIGNAL);
}

// Restores the terminal and the files, then exits with a status (EXIT) or dies by a signal (DIE).
__attribute__((noreturn)) static void finish(enum from_daemon how, int value) {
  set_raw(false);
  remove_token();
  invalidate_target();
  commit_files(false);
  discard_staged();
  // After a failed write the job's output is closed, so a death by SIGPIPE is only its result.
  bool broken_pipe = value == (how == DIE ? SIGPIPE : 128 + SIGPIPE);
  if (stream_error && (value == 0 || broken_pipe)) report_failure(stream_error), _exit(FAILURE);
  if (how == DIE) die_by(value);
  _exit(value);
}

static void handle_failure(const char *message) {
  static bool reported;  // the report can itself fail, for lack of memory
  set_raw(false);
  print_error(message);
  if (!reported) reported = true, report_failure(message);
  finish(EXIT, FAILURE);
}

static void say_hello(char **argv) {
  put_hello(&to_daemon, argv, restricted ? (char *[]){NULL} : environ);
  signal(SIGPIPE, SIG_IGN);
  send_frames();
  catch_signals();
}

static bool resume_command(void) {
  // The next daemon would not know of either, and would carry on.
  if (fatal_signal || has_output_failed()) return false;
  char **argv = await_next_daemon();
  if (!argv) return false;
  clear(&from_daemon);  // of a frame that the daemon did not finish
  say_hello(argv);
  free(argv);
  return true;
}

static void handle_hangup(void) {
  close_fd(&daemon_fd);
  if (child.pid) return;
  set_raw(false);
  if (resume_command()) return;
  if (!fatal_signal)
    print_error(
        "jobd on this host ended before the command did; see its log, and run `jobd start`");
  if (!fatal_signal && !getenv("MAKELEVEL")) finish(EXIT, FAILURE);
  poll(NULL, 0, ORPHAN_MS);
  // make deletes a half-written target only after a death by signal.
  finish(DIE, fatal_signal ?: SIGHUP);
}

static void send_window(void) {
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

static void forward_signal(int number) {
  bool fatal = is_fatal_signal(number);
  if (child.pid) {
    if (!child.ended) kill(child.pid, number);
    if (!fatal) send_byte(SIGNAL, number);
  } else {
    if (fatal) {
      watch_target();
      fatal_signal = number;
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

static void handle_signals(void) {
  for (int number; (number = next_signal());) {
    if (number == SIGCHLD) {
      reap_capture(&to_daemon, false);
      send_frames();
      reap_child();
    } else if (number == SIGWINCH) {
      send_window();
    } else {
      forward_signal(number);
    }
  }
}

// A signal that came while the daemon was deciding was meant for the program, which must not run.
static struct program take_program_unless_signalled(struct frame *f) {
  allow_signals(true);
  allow_signals(false);
  handle_signals();
  if (fatal_signal) finish(DIE, fatal_signal);
  return take_program(f);
}

static void exec_in_place(struct frame *f) {
  struct program program = take_program_unless_signalled(f);
  char *directory = take_string(f);
  if (*directory && chdir(directory) < 0) fail("cannot enter %s: %m; check -C", directory);
  if (take_number(f, 1) && !freopen("/dev/null", "r", stdin)) fail("/dev/null: %m");
  restore_signals();
  exec_program(&program);
}

static void spawn_child(struct frame *f) {
  reap_capture(&to_daemon, true);  // both programs would write the same dependency file
  struct program program = take_program_unless_signalled(f);
  if ((child.pid = fork()) < 0) fail("cannot start %s: %m", program.argv[0]);
  if (child.pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_signals();
    exec_program(&program);
  }
  free_program(&program);
}

static void write_frame(struct frame *f) {
  for (int stream = take_number(f, 1) % 4; remaining(f) > 0; handle_signals()) {
    if (!write_output(stream, f)) finish(DIE, fatal_signal);
  }
}

static void report_token(int error) {
  size_t mark = begin_frame(&to_daemon, TOKEN_DONE);
  put_string(&to_daemon, error ? strerror(error) : "");
  end_frame(&to_daemon, mark);
}

static void handle_frame(struct frame *f) {
  awaiting_answer = child.ended;
  if (restricted && f->type != WRITE && f->type != RESUME && f->type != EXIT && f->type != DIE)
    fail("root and system users take no orders from a system daemon; run this as an ordinary user");
  switch (f->type) {
    case WRITE:
      return write_frame(f);
    case RESUME:
      take_resume(f);
      return write_frame(f);
    case EXIT:
    case DIE:
      finish(f->type, take_number(f, 1));
    case EXEC:
      return exec_in_place(f);
    case READ:
      input = take_number(f, 1) ? PEEKING : READING;
      peek_offset = take_number(f, 8);
      return;
    case SEEK_INPUT:
      input = UNWANTED;
      return seek_input(take_number(f, 8));
    case SIGNAL_ACK:
      return;
    case RAW:
      set_raw(take_number(f, 1));
      return;
    case INSPECT:
      return put_inspected(&to_daemon, f);
    case PLACE_TOKEN:
      return report_token(place_token(f));
    case REMOVE_TOKEN:
      remove_token();
      return report_token(0);
    case GUARD_TARGET:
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
      return start_capture(&to_daemon, f);
    case OPEN_TEMPORARY:
      return open_temporary(f);
    case COMMIT_FILES:
      return commit_files(take_number(f, 1));
    case VIEW_QUERY:
      return answer_view_query(&to_daemon, f);
    case COMMIT_VIEW:
      return commit_view(&to_daemon, f);
    case CATCH_USER_SIGNALS:
      return catch_user_signals();
    default:
      fail("jobd is of another version; restart it");
  }
}

static void receive(void) {
  ssize_t count = fill(&from_daemon, daemon_fd, 4 * CHUNK);
  if (count == 0 || (count < 0 && errno != EINTR)) handle_hangup();
  for (struct frame f; next_frame(&from_daemon, &f);) handle_frame(&f);
  send_frames();
}

int main(int argc, char **argv) {
  if (argc == 0) return FAILURE;
  exec_if_in_view(argv);
  note_launch_time();
  failure_handler = handle_failure;
  connect_daemon(argv);
  if (restricted) exec_if_compiler(argv);
  say_hello(argv);

  for (bool retrying = false; !child.ended || daemon_fd >= 0;) {
    struct pollfd fds[] = {{daemon_fd, POLLIN, 0},
                           {input && !retrying ? STDIN_FILENO : -1, POLLIN, 0}};
    int ms = awaiting_answer ? ANSWER_MS : RETRY_MS;
    struct timespec limit = {ms / 1000, ms % 1000 * 1000000};
    int ready = ppoll(fds, 2, awaiting_answer || retrying ? &limit : NULL, original_mask());
    if (ready == 0 && awaiting_answer) break;
    handle_signals();
    retrying = ready > 0 && fds[1].revents && !put_input(&to_daemon, input == PEEKING, peek_offset);
    if (buffered(&to_daemon) > 0) input = UNWANTED;  // one READ yields one INPUT
    send_frames();
    if (ready > 0 && fds[0].revents) receive();
  }
  if (!child.ended) finish(DIE, fatal_signal);
  if (WIFSIGNALED(child.status)) finish(DIE, WTERMSIG(child.status));
  finish(EXIT, WEXITSTATUS(child.status));
}
