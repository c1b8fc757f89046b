// Runs one job at a time, as the job's user: carries its streams, passes on signals, reaps it and
// ends what it leaves behind. It never blocks on the JVM, so a frozen JVM cannot keep a job past
// its lease. A detached job has no lease, and goes on when the JVM has gone.
//
// stdin is the socket for the JVM's frames. Under --system those pass through a root monitor, which
// also keeps the run record; stdout is then a socket for requests to that monitor.
#include "supervisor.h"

#include <sys/ioctl.h>
#include <sys/resource.h>

enum {
  GRACE_MS = 1000,      // for background children, once the command has ended
  TERM_MS = 5000,       // from TERM to KILL
  MIN_SAMPLE_MS = 100,  // between samples of a job's memory, which grow rarer as it goes on
  MAX_SAMPLE_MS = 1000,
  RENICE_MS = 50,  // between tries to change the session's priority
  LOWEST_PRIORITY = 19,
  FIRST_CREDIT = 8 << 10,  // bytes of output that a job may send before any CREDIT
  FRAME_COST = 256,        // credit that each OUTPUT costs beyond its data
  LARGE_PIPE = 8 * CHUNK,
  INPUT_LIMIT = 8 * CHUNK,  // more unread stdin than a submitter may ever send
};
enum ending { EXITED, SIGNALLED, ABANDONED, TIMED_OUT, EVICTED, OUT_OF_MEMORY };

static bool monitored;
static const char *scratch_pattern;
static int jvm = STDIN_FILENO, signals;
static struct buffer from_jvm, to_jvm;

static struct job {
  struct child child;
  uint64_t started_ms, ended_ms;
  uint64_t lease_ms, limit_ms, grace_ms;  // when the lease, time limit and grace period end
  uint64_t term_ms, kill_ms;  // when the job gets TERM after an eviction warning, and KILL
  bool detached, kill_tree, timed_out, evicted, pipe_enlarged;
  bool lowered;          // it has been given the lowest priority
  bool interrupted;      // the caller has forwarded a fatal signal
  bool abandoned;        // it was killed, and its unread output dropped
  bool reaped;           // its first process has ended
  bool has_descendants;  // some process of it is still running
  bool session_killed;
  int status;
  struct rusage usage;
  uint64_t sample_ms, peak_bytes;  // when its memory is next measured, and the most so far

  int nice;
  uint64_t renice_ms;  // when the session is next asked to take that value

  uint64_t memory_limit;
  bool in_cgroup, over_memory;

  int64_t credit;    // how much output may still be sent
  int64_t quota[3];  // after the grace period, how much of each pipe is still the job's

  uint64_t input_written, input_reported;
  bool input_ended, input_streaming;
} job;
static struct buffer input;

static bool running(void) { return job.child.pid > 0; }

// A job may have processes that only root can signal, as after sudo, so a monitor is asked to.
static bool control(struct request request) {
  bool done = true;
  if (monitored && write(STDOUT_FILENO, &request, sizeof request) > 0 &&
      read(STDOUT_FILENO, &done, 1) > 0)
    return done;
  if (request.action == SEND_SIGNAL) return kill(request.target, request.signal), true;
  return control_session(getpid(), request);
}

// Gives the whole session the job's priority. The kernel allows ordinary users only one such change
// in 100 ms, on the whole machine, so it may have to be tried again.
static void renice_session(int nice) {
  static int session_nice;
  job.nice = nice < 0 ? 0 : nice > LOWEST_PRIORITY ? LOWEST_PRIORITY : nice;
  if (job.nice != session_nice &&
      control((struct request){.action = NICE_SESSION, .target = job.nice}))
    session_nice = job.nice;
  job.renice_ms = job.nice == session_nice ? UINT64_MAX : now_ms() + RENICE_MS;
}

static void send_signal(pid_t target, int number) {
  control((struct request){.action = SEND_SIGNAL, .target = target, .signal = number});
}

static void kill_session(void) {
  control((struct request){.action = job.kill_tree ? KILL_TREE : KILL_SESSION});
}

// Ends the job now, and drops the output that has not been read.
static void abandon(void) {
  if (!running() || job.abandoned) return;
  job.abandoned = job.session_killed = true;
  if (!job.reaped) send_signal(-job.child.pid, SIGKILL);
  kill_session();
  for (int fd = 0; fd < 3; fd++) close_fd(&job.child.fds[fd]);
}

__attribute__((noreturn)) static void quit(void) {
  abandon();
  remove_cgroup();
  remove_scratch();
  _exit(0);
}

// Only a detached job goes on. Its frames then come from a file, and its result goes to the record.
static void handle_jvm_exit(void) {
  if (!outlive_daemon()) quit();
  jvm = -1;
  clear(&from_jvm);
  clear(&to_jvm);
}

static void flush(void) {
  if (buffered(&to_jvm) > 0 && drain(&to_jvm, jvm) < 0 && errno != EAGAIN) handle_jvm_exit();
}

__attribute__((noreturn)) static void flush_and_exit(void) {
  for (flush(); buffered(&to_jvm) > 0; flush()) poll(&(struct pollfd){jvm, POLLOUT, 0}, 1, -1);
  _exit(0);
}

static int unread(int pipe) {
  int count = 0;
  return pipe >= 0 && ioctl(pipe, FIONREAD, &count) == 0 ? count : 0;
}

static void start(struct frame *f) {
  struct launch launch = take_launch(f);
  uint64_t now = now_ms(), limit_ms = launch.detached.limit_ms;
  job = (struct job){.lease_ms = launch.deadline_ms,
                     .credit = FIRST_CREDIT,
                     .started_ms = now,
                     .sample_ms = now + MIN_SAMPLE_MS,
                     .kill_ms = UINT64_MAX,
                     .term_ms = UINT64_MAX,
                     .kill_tree = launch.kill_tree,
                     .limit_ms = limit_ms ? now + limit_ms : UINT64_MAX,
                     .memory_limit = launch.memory_bytes,
                     .in_cgroup = make_cgroup(launch.cgroup, launch.memory_bytes),
                     .detached = f->type == DETACH};
  renice_session(getpriority(PRIO_PROCESS, 0) + launch.nice);
  clear(&input);
  size_t before = buffered(&to_jvm);
  if (job.detached && !monitored && !open_record(geteuid())) {
    put_not_started(&to_jvm, RESOURCES, strerror(errno));
  } else if (enter_scratch(&launch, &to_jvm)) {
    start_child(&launch, &job.child, &to_jvm);
  }
  if (buffered(&to_jvm) > before) {
    close_record(to_jvm.data + to_jvm.start + before, buffered(&to_jvm) - before);
    remove_cgroup();
    remove_scratch();
    if (job.child.has_terminal) flush_and_exit();
    put_empty(&to_jvm, READY);
  }
  free_launch(&launch);
}

static void terminate(void) {
  job.limit_ms = job.term_ms = UINT64_MAX;
  if (job.reaped || job.kill_ms != UINT64_MAX) return;
  job.kill_ms = now_ms() + TERM_MS;
  send_signal(-job.child.pid, SIGTERM);
  send_signal(-job.child.pid, SIGCONT);
}

static void evict(uint32_t warning_ms) {
  if (job.reaped || job.evicted || job.kill_ms != UINT64_MAX) return;
  job.evicted = true;
  job.term_ms = now_ms() + warning_ms;
  if (warning_ms > 0) send_signal(job.child.pid, SIGPWR);
}

static void accept_input(struct frame *f) {
  if (take_number(f, 1) && !job.input_streaming) {
    job.input_streaming = true;
    fcntl(job.child.fds[STDIN_FILENO], F_SETPIPE_SZ, CHUNK);
  }
  if (remaining(f) == 0 && job.child.has_terminal)
    put(&input, "\4\4", 2);  // Ctrl-D twice: the first ends a partial line
  job.input_ended = remaining(f) == 0 && !job.child.has_terminal;
  if (buffered(&input) + remaining(f) > INPUT_LIMIT) abandon();
  if (job.child.fds[STDIN_FILENO] >= 0) put(&input, f->at, remaining(f));
}

// A job with much credit is streaming, and with a larger pipe it blocks less often.
static void add_credit(uint32_t bytes) {
  job.credit += bytes;
  if (bytes >= LARGE_PIPE && !job.pipe_enlarged) {
    job.pipe_enlarged = true;
    fcntl(job.child.fds[STDOUT_FILENO], F_SETPIPE_SZ, LARGE_PIPE);
  }
}

// Frames for a job that has already ended are dropped.
static void handle_frame(struct frame *f) {
  if (!running()) {
    if (f->type == START || f->type == DETACH) start(f);
    if (f->type == RECORD) set_record_path(f);
    if (f->type == STAGE) make_scratch(scratch_pattern, f);
    if (f->type == GO && has_scratch()) finish_staging(f);
    if (f->type == PUT && has_scratch()) {
      store_piece(f);
      put_empty(&to_jvm, STORED);
    }
    if (f->type == PROBE) {
      put_probed(&to_jvm, f);
      put_empty(&to_jvm, READY);
    }
  } else if (f->type == INPUT) {
    accept_input(f);
  } else if (f->type == SIGNAL) {
    int number = take_number(f, 1);
    job.interrupted |= is_fatal_signal(number);
    if (job.interrupted && job.reaped && has_scratch())
      abandon();  // its files are no longer wanted
    if (!job.reaped || (job.has_descendants && !job.session_killed))
      send_signal(-job.child.pid, number);
  } else if (f->type == SIGNAL_FIRST && !job.reaped) {
    send_signal(job.child.pid, take_number(f, 1));
  } else if (f->type == CLOSE_OUTPUT) {
    close_fd(&job.child.fds[take_number(f, 1) == STDOUT_FILENO ? STDOUT_FILENO : STDERR_FILENO]);
  } else if (f->type == CREDIT) {
    add_credit(take_number(f, 4));
  } else if (f->type == RENEW) {
    uint64_t deadline_ms = take_number(f, 8);
    if (deadline_ms > job.lease_ms) job.lease_ms = deadline_ms;
  } else if (f->type == RESIZE) {
    struct winsize window = take_window(f);
    ioctl(job.child.fds[STDOUT_FILENO], TIOCSWINSZ, &window);
  } else if (f->type == TERMINATE) {
    terminate();
  } else if (f->type == EVICT) {
    evict(take_number(f, 4));
  } else if (f->type == LOWER) {
    job.lowered = true;
    control((struct request){.action = LOWER_PRIORITY});
    renice_session(LOWEST_PRIORITY);
  } else if (f->type == KILL) {
    abandon();
  }
}

static void receive(void) {
  if (jvm < 0) {
    read_control_file(&from_jvm, geteuid());
  } else {
    ssize_t count = fill(&from_jvm, jvm, 2 * CHUNK);
    if (count == 0 || (count < 0 && errno != EAGAIN)) handle_jvm_exit();
  }
  for (struct frame f; next_frame(&from_jvm, &f);) handle_frame(&f);
}

static void note_memory(uint64_t bytes) {
  if (bytes > job.peak_bytes) job.peak_bytes = bytes;
}

// A control group kills only one process, so the others are killed here.
static void sample_memory(uint64_t now) {
  note_memory(memory_of_descendants());
  if (job.in_cgroup ? cgroup_has_killed() : job.memory_limit && job.peak_bytes > job.memory_limit) {
    job.over_memory = true;
    kill_session();
  }
  uint64_t pause_ms = MIN_SAMPLE_MS + (now - job.started_ms) / 50;
  job.sample_ms = now + (pause_ms < MAX_SAMPLE_MS ? pause_ms : MAX_SAMPLE_MS);
}

static void reap(void) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) > 0 && !monitored &&
      (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT))
    quit();
  int status;
  struct rusage usage;
  pid_t pid;
  while ((pid = wait4(-1, &status, WNOHANG | (job.child.has_terminal ? WUNTRACED : 0), &usage)) >
         0) {
    if (pid != job.child.pid) continue;
    if (WIFSTOPPED(status)) {
      send_signal(-pid, SIGCONT);  // its terminal has no shell that could bring it back
      continue;
    }
    job.reaped = true;
    job.status = status;
    job.usage = usage;
    note_memory(usage.ru_maxrss * 1024ULL);
    job.ended_ms = now_ms();
    job.grace_ms = job.ended_ms + GRACE_MS;
    job.limit_ms = job.term_ms = job.kill_ms = job.sample_ms = UINT64_MAX;
  }
  job.has_descendants = pid == 0;  // a subreaper inherits every process that the job leaves
}

static bool input_due(void) {
  return buffered(&input) > 0 || job.input_ended || job.input_reported < job.input_written;
}

static void feed_input(void) {
  if (job.input_reported < job.input_written && (job.input_streaming || buffered(&input) == 0)) {
    size_t mark = begin_frame(&to_jvm, INPUT_TAKEN);
    put_number(&to_jvm, job.input_reported = job.input_written, 8);
    end_frame(&to_jvm, mark);
  }
  if (buffered(&input) > 0) {
    ssize_t count = drain(&input, job.child.fds[STDIN_FILENO]);
    if (count > 0) job.input_written += count;
  } else if (job.input_ended) {
    close_fd(&job.child.fds[STDIN_FILENO]);
  }
}

static void relay_output(int fd) {
  if (job.credit <= 0) return;
  size_t most = job.credit < CHUNK ? job.credit : CHUNK, before = to_jvm.end;
  size_t mark = begin_frame(&to_jvm, OUTPUT);
  put_number(&to_jvm, fd, 1);
  ssize_t count = read(job.child.fds[fd], reserve(&to_jvm, most), most);
  if (count > 0) {
    to_jvm.end += count;
    end_frame(&to_jvm, mark);
    job.credit -= count + FRAME_COST;
    job.quota[fd] -= count;
  } else {
    to_jvm.end = before;
  }
  if (count == 0 || (count < 0 && errno == EIO) || (job.session_killed && job.quota[fd] <= 0))
    close_fd(&job.child.fds[fd]);
}

// After the grace period. What the pipes hold is still delivered; what a process that left the
// session writes from now on is not.
static void kill_leftovers(void) {
  job.session_killed = true;
  if (job.has_descendants) kill_session();
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    job.quota[fd] = unread(job.child.fds[fd]);
    if (job.quota[fd] == 0) close_fd(&job.child.fds[fd]);
  }
}

static void check_deadlines(void) {
  uint64_t now = now_ms();
  if (now >= job.lease_ms) abandon();
  if (now >= job.sample_ms) sample_memory(now);
  if (now >= job.renice_ms) renice_session(job.nice);
  if (now >= job.limit_ms) {
    job.timed_out = true;
    terminate();
  }
  if (now >= job.term_ms) terminate();
  if (now >= job.kill_ms) {
    job.kill_ms = UINT64_MAX;
    send_signal(-job.child.pid, SIGKILL);
  }
  if (job.reaped && !job.session_killed && now >= job.grace_ms) kill_leftovers();
  // A caller that interrupted its job must be able to exit even if its reader has stalled.
  if (job.session_killed && job.interrupted && WIFSIGNALED(job.status) && job.credit <= 0) {
    for (int fd = 0; fd < 3; fd++) close_fd(&job.child.fds[fd]);
  }
}

static int timeout_ms(void) {
  if (!running() || job.abandoned) return -1;
  uint64_t now = now_ms(), next = job.lease_ms;
  if (job.reaped && !job.session_killed && job.grace_ms < next) next = job.grace_ms;
  if (job.limit_ms < next) next = job.limit_ms;
  if (job.sample_ms < next) next = job.sample_ms;
  if (job.renice_ms < next) next = job.renice_ms;
  if (job.term_ms < next) next = job.term_ms;
  if (job.kill_ms < next) next = job.kill_ms;
  if (jvm < 0 && now + CONTROL_FILE_MS < next) next = now + CONTROL_FILE_MS;
  return next <= now ? 0 : next - now > 60000 ? 60000 : next - now;
}

static void step(void) {
  flush();
  bool may_relay = running() && buffered(&to_jvm) == 0;
  struct pollfd fds[] = {
      {may_relay && input_due() ? job.child.fds[STDIN_FILENO] : -1, POLLOUT, 0},
      {may_relay && job.credit > 0 ? job.child.fds[STDOUT_FILENO] : -1, POLLIN, 0},
      {may_relay && job.credit > 0 ? job.child.fds[STDERR_FILENO] : -1, POLLIN, 0},
      {signals, POLLIN, 0},
      {jvm, buffered(&to_jvm) > 0 ? POLLIN | POLLOUT : POLLIN, 0},
  };
  poll(fds, 5, timeout_ms());
  if (fds[0].revents & POLLHUP) clear(&input);  // a terminal that nobody has open
  if (fds[0].revents) feed_input();
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    if (fds[fd].revents & POLLIN) {
      relay_output(fd);
    } else if (fds[fd].revents) {
      close_fd(&job.child.fds[fd]);
    }
  }
  if (fds[3].revents) reap();
  if (fds[4].revents & ~POLLOUT || jvm < 0) receive();
  if (running()) check_deadlines();
}

// After an interruption or a death by signal, make deletes the target at once, so no process may be
// left to write it again. A detached or shipped job's files must likewise be complete.
static bool finished(void) {
  bool needs_all_ended =
      job.detached || has_scratch() || job.interrupted || WIFSIGNALED(job.status);
  return running() && job.reaped && job.child.fds[STDOUT_FILENO] < 0 &&
         job.child.fds[STDERR_FILENO] < 0 &&
         (job.session_killed || !job.has_descendants || !needs_all_ended);
}

// Each file's content follows its FILE_FOLLOWS as stdout, within the same credit.
static void send_files(void) {
  job.session_killed = true;
  while (
      !job.abandoned && job.status == 0 &&
      put_next_file(&to_jvm, monitored, &job.child.fds[STDOUT_FILENO], &job.quota[STDOUT_FILENO])) {
    while (!finished()) step();
  }
  remove_scratch();
}

static uint64_t microseconds(struct timeval time) {
  return time.tv_sec * 1000000ULL + time.tv_usec;
}

static void report_end(void) {
  bool signalled = WIFSIGNALED(job.status);
  job.over_memory |= job.in_cgroup && cgroup_has_killed();
  size_t before = buffered(&to_jvm), mark = begin_frame(&to_jvm, ENDED);
  put_number(&to_jvm,
             job.abandoned     ? ABANDONED
             : job.over_memory ? OUT_OF_MEMORY
             : job.timed_out   ? TIMED_OUT
             : job.evicted     ? EVICTED
             : signalled       ? SIGNALLED
                               : EXITED,
             1);
  put_number(&to_jvm, signalled ? WTERMSIG(job.status) : WEXITSTATUS(job.status), 1);
  put_number(&to_jvm, job.input_written - unread(job.child.stdin_copy), 8);
  put_number(&to_jvm, job.ended_ms - job.started_ms, 8);
  put_number(&to_jvm, microseconds(job.usage.ru_utime) + microseconds(job.usage.ru_stime), 8);
  put_number(&to_jvm, job.peak_bytes, 8);
  end_frame(&to_jvm, mark);
  close_record(to_jvm.data + to_jvm.start + before, buffered(&to_jvm) - before);
  if (!job.has_descendants || job.session_killed) remove_cgroup();
  if (jvm < 0) _exit(0);
  close_fd(&job.child.fds[STDIN_FILENO]);
  close_fd(&job.child.stdin_copy);
}

static void watch_signals(void) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);  // jobd-spawn blocks CHLD, TERM and INT
  sigaddset(&blocked, SIGHUP);             // these two come with a job's terminal
  sigaddset(&blocked, SIGTTOU);
  if (monitored) sigfillset(&blocked);  // so that `pkill -u` ends only the user's own programs
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  signal(SIGHUP, SIG_DFL);  // jobs must not inherit the effect of nohup
  if ((signals = signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC)) < 0) fail("signalfd: %m");
}

void run_supervisor(bool has_monitor, const char *pattern) {
  monitored = has_monitor;
  scratch_pattern = pattern;
  close_other_fds();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  watch_signals();
  if (!monitored) put_empty(&to_jvm, READY);  // a monitor has already sent this

  for (;; put_empty(&to_jvm, READY)) {
    job.child.pid = 0;
    while (!finished()) step();
    if (has_scratch()) send_files();
    report_end();
    // The next job must not inherit a process, a terminal or a lowered priority from the session.
    if (job.has_descendants || job.child.has_terminal || job.lowered) break;
  }
  while (job.has_descendants && !job.session_killed) step();
  remove_cgroup();
  flush_and_exit();
}
