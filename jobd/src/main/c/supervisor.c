// Watches one job at a time: carries its streams, passes on signals, reaps it and ends what it
// leaves behind. It never blocks on the JVM, so a frozen JVM cannot keep a job past its lease.
// A detached job has no lease, and goes on when the JVM has gone.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spawn.h"

enum {
  GRACE_MS = 1000,         // for background children, once the command has ended
  TERM_MS = 5000,          // from TERM to KILL
  ORDERS_MS = 100,         // between looks for orders, once the JVM has gone
  FIRST_CREDIT = 8 << 10,  // these two are explained in ToJob.Credit
  FRAME_COST = 256,
  WIDE_PIPE = 8 * CHUNK,
  INPUT_LIMIT = 8 * CHUNK,  // more than a submitter ever has under way
};
enum ending { EXITED, SIGNALLED, ABANDONED, TIMED_OUT, EVICTED };

static int jvm, signals;
static struct buffer from_jvm, to_jvm;

static struct job {
  struct child child;
  uint64_t lease_ms, grace_ms;  // deadlines; the second is set when the command ends
  uint64_t started_ms, ended_ms, limit_ms, kill_ms;  // the last two are deadlines too
  uint64_t warned_ms;                                // when an evicted job gets TERM
  bool detached, wholly, timed_out, evicted, lowered;
  bool reaped, interrupted, abandoned, swept, has_descendants, widened;
  int status;
  struct rusage usage;

  int64_t credit;    // how much output we may still send
  int64_t quota[3];  // once the grace is over, how much of each pipe is still the job's

  uint64_t input_written, input_reported;
  bool input_ended, input_streams;
} job;
static struct buffer input;

static bool running(void) { return job.child.pid > 0; }

// Ends the job now, and drops what it has yet to say.
static void abandon(void) {
  if (!running() || job.abandoned) return;
  job.abandoned = job.swept = true;
  if (!job.reaped) kill(-job.child.pid, SIGKILL);
  end_session(getpid(), job.wholly);
  for (int fd = 0; fd < 3; fd++) close_fd(&job.child.fds[fd]);
}

__attribute__((noreturn)) static void quit(void) {
  abandon();
  drop_scratch();
  _exit(0);
}

// Its messages have nowhere to go now, and its orders come from a file.
static void lose_jvm(void) {
  if (!running() || !job.detached) quit();
  close_fd(&jvm);
  from_jvm.start = from_jvm.end = to_jvm.start = to_jvm.end = 0;
  stay_behind();
}

static void flush(void) {
  if (buffered(&to_jvm) > 0 && drain(&to_jvm, jvm) < 0 && errno != EAGAIN) lose_jvm();
}

__attribute__((noreturn)) static void retire(void) {
  for (flush(); buffered(&to_jvm) > 0; flush()) poll(&(struct pollfd){jvm, POLLOUT, 0}, 1, -1);
  _exit(0);
}

static int unread(int pipe) {
  int count = 0;
  return pipe >= 0 && ioctl(pipe, FIONREAD, &count) == 0 ? count : 0;
}

static void start(struct frame *f) {
  struct launch launch = take_launch(f);
  const struct detachment *detachment = &launch.detachment;
  uint64_t now = now_ms();
  job = (struct job){.lease_ms = launch.deadline_ms,
                     .credit = FIRST_CREDIT,
                     .started_ms = now,
                     .kill_ms = UINT64_MAX,
                     .warned_ms = UINT64_MAX,
                     .wholly = launch.wholly,
                     .limit_ms = detachment->limit_ms ? now + detachment->limit_ms : UINT64_MAX,
                     .detached = detachment->record};
  input.start = input.end = 0;
  size_t before = buffered(&to_jvm);
  if (job.detached && !open_record(detachment->record)) {
    put_not_started(&to_jvm, RESOURCES, strerror(errno));
  } else if (enter_scratch(&launch, &to_jvm)) {
    start_child(&launch, &job.child, &to_jvm);
  }
  if (buffered(&to_jvm) > before) {
    close_record(to_jvm.data + to_jvm.start + before, buffered(&to_jvm) - before);
    drop_scratch();
    if (job.child.has_terminal) retire();
    end_frame(&to_jvm, begin_frame(&to_jvm, READY));
  }
  free_launch(&launch);
}

static void terminate(void) {
  job.limit_ms = job.warned_ms = UINT64_MAX;
  if (job.reaped || job.kill_ms != UINT64_MAX) return;
  job.kill_ms = now_ms() + TERM_MS;
  kill(-job.child.pid, SIGTERM);
  kill(-job.child.pid, SIGCONT);
}

static void evict(uint32_t warning_ms) {
  if (job.reaped || job.evicted || job.kill_ms != UINT64_MAX) return;
  job.evicted = true;
  job.warned_ms = now_ms() + warning_ms;
  if (warning_ms > 0) kill(job.child.pid, SIGPWR);
}

static void accept_input(struct frame *f) {
  if (take_number(f, 1) && !job.input_streams) {
    job.input_streams = true;
    fcntl(job.child.fds[STDIN_FILENO], F_SETPIPE_SZ, CHUNK);
  }
  if (remaining(f) == 0 && job.child.has_terminal)
    put(&input, "\4\4", 2);  // one ends a partial line
  job.input_ended = remaining(f) == 0 && !job.child.has_terminal;
  if (buffered(&input) + remaining(f) > INPUT_LIMIT) abandon();
  if (job.child.fds[STDIN_FILENO] >= 0) put(&input, f->at, remaining(f));
}

// A job that is given much is streaming, and with a wider pipe it is put to sleep less often.
static void add_credit(uint32_t bytes) {
  job.credit += bytes;
  if (bytes >= WIDE_PIPE && !job.widened) {
    job.widened = true;
    fcntl(job.child.fds[STDOUT_FILENO], F_SETPIPE_SZ, WIDE_PIPE);
  }
}

// What was meant for a job that has ended is dropped.
static void obey(struct frame *f) {
  if (!running()) {
    if (f->type == START || f->type == DETACH) start(f);
    if (f->type == STAGE) stage(f);
    if (f->type == GO && has_scratch()) finish_staging(f);
    if (f->type == PUT && has_scratch()) {
      store_piece(f);
      end_frame(&to_jvm, begin_frame(&to_jvm, STORED));
    }
    if (f->type == LOOK) {
      put_sight(&to_jvm, f);
      end_frame(&to_jvm, begin_frame(&to_jvm, READY));
    }
  } else if (f->type == INPUT) {
    accept_input(f);
  } else if (f->type == SIGNAL) {
    int number = take_number(f, 1);
    job.interrupted |= number != SIGTSTP && number != SIGCONT;
    if (job.interrupted && job.reaped && has_scratch())
      abandon();  // its files are no longer wanted
    if (!job.reaped || (job.has_descendants && !job.swept)) kill(-job.child.pid, number);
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
    lower_session();
  } else if (f->type == KILL) {
    abandon();
  }
}

static void receive(void) {
  if (jvm < 0) {
    read_orders(&from_jvm);
  } else {
    ssize_t count = fill(&from_jvm, jvm, 2 * CHUNK);
    if (count == 0 || (count < 0 && errno != EAGAIN)) lose_jvm();
  }
  for (struct frame f; next_frame(&from_jvm, &f);) obey(&f);
}

static void reap(void) {
  struct signalfd_siginfo info;
  if (read(signals, &info, sizeof info) > 0 &&
      (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT))
    quit();
  int status;
  struct rusage usage;
  pid_t pid;
  while ((pid = wait4(-1, &status, WNOHANG | (job.child.has_terminal ? WUNTRACED : 0), &usage)) >
         0) {
    if (pid != job.child.pid) continue;
    if (WIFSTOPPED(status)) {
      kill(-pid, SIGCONT);  // its terminal has no shell that could bring it back
      continue;
    }
    job.reaped = true;
    job.status = status;
    job.usage = usage;
    job.ended_ms = now_ms();
    job.grace_ms = job.ended_ms + GRACE_MS;
    job.limit_ms = job.warned_ms = job.kill_ms = UINT64_MAX;
  }
  job.has_descendants = pid == 0;  // as a subreaper, we inherit all that the job leaves
}

static bool input_due(void) {
  return buffered(&input) > 0 || job.input_ended || job.input_reported < job.input_written;
}

static void feed_input(void) {
  if (job.input_reported < job.input_written && (job.input_streams || buffered(&input) == 0)) {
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

static void carry_output(int fd) {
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
  if (count == 0 || (count < 0 && errno == EIO) || (job.swept && job.quota[fd] <= 0))
    close_fd(&job.child.fds[fd]);
}

// The grace is over. What the pipes hold is still delivered; what a process that left the session
// writes from now on is not.
static void sweep(void) {
  job.swept = true;
  if (job.has_descendants) end_session(getpid(), job.wholly);
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    job.quota[fd] = unread(job.child.fds[fd]);
    if (job.quota[fd] == 0) close_fd(&job.child.fds[fd]);
  }
}

static void keep_deadlines(void) {
  uint64_t now = now_ms();
  if (now >= job.lease_ms) abandon();
  if (now >= job.limit_ms) {
    job.timed_out = true;
    terminate();
  }
  if (now >= job.warned_ms) terminate();
  if (now >= job.kill_ms) {
    job.kill_ms = UINT64_MAX;
    kill(-job.child.pid, SIGKILL);
  }
  if (job.reaped && !job.swept && now >= job.grace_ms) sweep();
  // A caller that interrupted its job is waiting to die, and not for its stalled reader.
  if (job.swept && job.interrupted && WIFSIGNALED(job.status) && job.credit <= 0) {
    for (int fd = 0; fd < 3; fd++) close_fd(&job.child.fds[fd]);
  }
}

static int timeout_ms(void) {
  if (!running() || job.abandoned) return -1;
  uint64_t now = now_ms(), next = job.lease_ms;
  if (job.reaped && !job.swept && job.grace_ms < next) next = job.grace_ms;
  if (job.limit_ms < next) next = job.limit_ms;
  if (job.warned_ms < next) next = job.warned_ms;
  if (job.kill_ms < next) next = job.kill_ms;
  if (jvm < 0 && now + ORDERS_MS < next) next = now + ORDERS_MS;
  return next <= now ? 0 : next - now > 60000 ? 60000 : next - now;
}

static void step(void) {
  flush();
  bool idle = running() && buffered(&to_jvm) == 0;
  struct pollfd fds[] = {
      {idle && input_due() ? job.child.fds[STDIN_FILENO] : -1, POLLOUT, 0},
      {idle && job.credit > 0 ? job.child.fds[STDOUT_FILENO] : -1, POLLIN, 0},
      {idle && job.credit > 0 ? job.child.fds[STDERR_FILENO] : -1, POLLIN, 0},
      {signals, POLLIN, 0},
      {jvm, buffered(&to_jvm) > 0 ? POLLIN | POLLOUT : POLLIN, 0},
  };
  poll(fds, 5, timeout_ms());
  if (fds[0].revents & POLLHUP) input.start = input.end = 0;  // a terminal that nobody has open
  if (fds[0].revents) feed_input();
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    if (fds[fd].revents & POLLIN) {
      carry_output(fd);
    } else if (fds[fd].revents) {
      close_fd(&job.child.fds[fd]);
    }
  }
  if (fds[3].revents) reap();
  if (fds[4].revents & ~POLLOUT || jvm < 0) receive();
  if (running()) keep_deadlines();
}

// After an interruption or a death by signal, make deletes the target as soon as it hears. Nothing
// may be left by then to write it again. Likewise a detached or shipped job's files must be
// complete.
static bool finished(void) {
  bool cut_short = job.detached || has_scratch() || job.interrupted || WIFSIGNALED(job.status);
  return running() && job.reaped && job.child.fds[STDOUT_FILENO] < 0 &&
         job.child.fds[STDERR_FILENO] < 0 && (job.swept || !job.has_descendants || !cut_short);
}

// Each file follows its announcement as stdout did, within the same credit.
static void send_files(void) {
  job.swept = true;
  while (!job.abandoned && job.status == 0 &&
         put_next_file(&to_jvm, &job.child.fds[STDOUT_FILENO], &job.quota[STDOUT_FILENO])) {
    while (!finished()) step();
  }
  drop_scratch();
}

static uint64_t microseconds(struct timeval time) {
  return time.tv_sec * 1000000ULL + time.tv_usec;
}

static void report(void) {
  bool signalled = WIFSIGNALED(job.status);
  size_t before = buffered(&to_jvm), mark = begin_frame(&to_jvm, ENDED);
  put_number(&to_jvm,
             job.abandoned   ? ABANDONED
             : job.timed_out ? TIMED_OUT
             : job.evicted   ? EVICTED
             : signalled     ? SIGNALLED
                             : EXITED,
             1);
  put_number(&to_jvm, signalled ? WTERMSIG(job.status) : WEXITSTATUS(job.status), 1);
  put_number(&to_jvm, job.input_written - unread(job.child.stdin_gauge), 8);
  put_number(&to_jvm, job.ended_ms - job.started_ms, 8);
  put_number(&to_jvm, microseconds(job.usage.ru_utime) + microseconds(job.usage.ru_stime), 8);
  put_number(&to_jvm, job.usage.ru_maxrss * 1024ULL, 8);
  end_frame(&to_jvm, mark);
  close_record(to_jvm.data + to_jvm.start + before, buffered(&to_jvm) - before);
  if (jvm < 0) _exit(0);
  close_fd(&job.child.fds[STDIN_FILENO]);
  close_fd(&job.child.stdin_gauge);
}

void supervise(int socket) {
  jvm = socket;
  fcntl(jvm, F_SETFL, O_NONBLOCK);
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGHUP);  // both come with a job's terminal
  sigaddset(&blocked, SIGTTOU);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  if ((signals = signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC)) < 0) fail("signalfd: %m");

  // A supervisor is used again unless its job left a process or a terminal in the session, or
  // had that lowered.
  do {
    job.child.pid = 0;
    end_frame(&to_jvm, begin_frame(&to_jvm, READY));
    while (!finished()) step();
    if (has_scratch()) send_files();
    report();
  } while (!job.has_descendants && !job.child.has_terminal && !job.lowered);
  while (job.has_descendants && !job.swept) step();
  retire();
}
