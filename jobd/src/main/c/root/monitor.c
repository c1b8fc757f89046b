// Under --system, a root monitor relays frames between the JVM and one supervisor, which runs as
// the job's user. The monitor checks the account, enforces the lease, keeps the run record, and
// signals the job on request. It reads only the fields that this host's JVM fills in.
#include "root.h"

// The supervisor ends a job at the lease's end; the monitor steps in if it has not. The submitter
// waits a whole second. An idle supervisor is stopped, since it keeps its user's account in use.
enum { LEASE_MARGIN_MS = 500, IDLE_MS = 10000 };

static int jvm = STDIN_FILENO, stream = -1, requests = -1;  // the last two lead to the supervisor
static struct buffer from_jvm, to_jvm, from_supervisor, to_supervisor;
static pid_t supervisor;
static const char *scratch_pattern;
static struct account current, wanted;
static enum { IDLE, STAGING, RUNNING, EXITING } state;
static uint64_t deadline_ms = UINT64_MAX;  // of the lease, or of being idle
static struct request kill_request = {.action = KILL_SESSION};
static enum refusal refusal;  // of the present job, with its reason
static const char *reason;

static void stop_supervisor(void) {
  if (supervisor > 0 && kill(supervisor, SIGKILL) == 0) waitpid(supervisor, NULL, 0);
  supervisor = 0;
  close_fd(&stream), close_fd(&requests), clear(&from_supervisor), clear(&to_supervisor);
}

static bool start_supervisor(void) {
  stop_supervisor();
  int frames[2] = {-1, -1}, calls[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, frames) == 0 &&
      socketpair(AF_UNIX, SOCK_SEQPACKET, 0, calls) == 0 && (supervisor = fork()) == 0) {
    dup2(frames[1], STDIN_FILENO), dup2(calls[1], STDOUT_FILENO);
    if (setsid() > 0 && become_user(&wanted)) run_supervisor(true, scratch_pattern);
    put_not_started(&from_supervisor, RESOURCES, strerror(errno));
    _exit(drain(&from_supervisor, STDIN_FILENO) < 0);
  }
  close_fd(&frames[1]), close_fd(&calls[1]);
  stream = frames[0], requests = calls[0], current = wanted;
  return supervisor > 0;
}

// Takes the first frames of a job. A shipped job's account is checked at STAGE, before its START.
static void admit(struct frame f) {
  deadline_ms = UINT64_MAX;
  if (f.type == START || f.type == DETACH) {
    uint64_t lease_ms = take_number(&f, 8);
    if (lease_ms > now_ms()) deadline_ms = lease_ms + LEASE_MARGIN_MS;  // or it will not start
    take_number(&f, 1);                                                 // nice
    kill_request.action = take_number(&f, 1) ? KILL_TREE : KILL_SESSION;
    take_number(&f, 4);  // free space
  }
  if (state == IDLE) {
    reason = find_account(take_bytes(&f), &wanted);
    refusal = reason ? USER : RESOURCES;
    bool reusable = supervisor > 0 && memcmp(&current, &wanted, sizeof current) == 0;
    if (!reason &&
        !((reusable || start_supervisor()) && (f.type != DETACH || open_record(service.uid))))
      reason = strerror(errno);
    if (reason) stop_supervisor();
  }
  state = f.type == STAGE ? STAGING : reason ? IDLE : RUNNING;
  if (state == IDLE) put_not_started(&to_jvm, refusal, reason), put_empty(&to_jvm, READY);
}

static void relay(struct buffer *out, struct frame f) {
  put(out, f.at - FRAME_HEADER, remaining(&f) + FRAME_HEADER);
}

static void handle_jvm_frame(struct frame f) {
  if (f.type == RECORD) return set_record_path(&f);
  bool first = f.type == START || f.type == DETACH || f.type == STAGE || f.type == PROBE;
  if (first && state < RUNNING) admit(f);
  if (stream >= 0 && state != IDLE) relay(&to_supervisor, f);
  if (f.type == PUT && state == STAGING && reason) put_empty(&to_jvm, STORED);
  uint64_t renewed_ms = f.type == RENEW ? take_number(&f, 8) + LEASE_MARGIN_MS : 0;
  if (state == RUNNING && renewed_ms > deadline_ms) deadline_ms = renewed_ms;
}

// When its stream closes, the supervisor ends its job and exits.
static void begin_exit(void) { state = EXITING, jvm = -1, close_fd(&stream), clear(&to_jvm); }

static void handle_supervisor_frame(struct frame f) {
  if (jvm >= 0) relay(&to_jvm, f);
  if (f.type == READY && state == RUNNING) state = IDLE, deadline_ms = now_ms() + IDLE_MS;
  if (f.type != ENDED && f.type != NOT_STARTED) return;
  close_record(f.at - FRAME_HEADER, remaining(&f) + FRAME_HEADER);
  deadline_ms = UINT64_MAX;
  if (jvm < 0) begin_exit();
}

static void handle_jvm_exit(void) {
  jvm = -1, clear(&from_jvm), clear(&to_jvm);
  if (!outlive_daemon()) begin_exit();
}

static void handle_request(void) {
  struct request request;
  if (read(requests, &request, sizeof request) != sizeof request) return close_fd(&requests);
  send(requests, &(bool){control_session(supervisor, request)}, 1, MSG_DONTWAIT);
}

// The user may stop or kill the supervisor, but that must not free the job from its limits.
static void handle_signal(int signals) {
  struct signalfd_siginfo info;
  int status;
  if (read(signals, &info, sizeof info) > 0 && info.ssi_signo != SIGCHLD &&
      info.ssi_signo != SIGHUP)
    begin_exit();
  if (supervisor <= 0 || waitpid(supervisor, &status, WNOHANG | WUNTRACED) <= 0) return;
  if (WIFSTOPPED(status)) return (void)kill(supervisor, SIGCONT);
  if (status != 0 && state != IDLE) {
    control_session(supervisor, (struct request){.action = KILL_SESSION});
    control_session(getpid(), kill_request);  // the monitor has inherited the supervisor's children
    fail("the supervisor of uid %u ended with wait status %#x", current.uid, status);
  }
  supervisor = 0;
  if (state != IDLE) state = EXITING;
}

static bool is_closed(ssize_t count) { return count == 0 || (count < 0 && errno != EAGAIN); }

void run_monitor(int signals, const char *pattern) {
  scratch_pattern = pattern;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (put_empty(&to_jvm, READY);;) {
    if (buffered(&to_supervisor) && is_closed(drain(&to_supervisor, stream))) clear(&to_supervisor);
    if (buffered(&to_jvm) && is_closed(drain(&to_jvm, jvm))) handle_jvm_exit();
    if (state == EXITING && supervisor <= 0 && stream < 0 && !buffered(&to_jvm)) _exit(0);
    // Neither side is read while the other is far behind.
    int jvm_events =
        (buffered(&to_supervisor) < MAX_FRAME ? POLLIN : 0) | (buffered(&to_jvm) ? POLLOUT : 0);
    int stream_events = (buffered(&to_jvm) ? 0 : POLLIN) | (buffered(&to_supervisor) ? POLLOUT : 0);
    struct pollfd fds[] = {{stream, stream_events, 0},
                           {requests, POLLIN, 0},
                           {signals, POLLIN, 0},
                           {jvm, jvm_events, 0}};
    uint64_t now = now_ms(), wait_ms = deadline_ms > now ? deadline_ms - now : 0;
    uint64_t max_ms = jvm < 0 ? CONTROL_FILE_MS : INT_MAX;
    poll(fds, 4, wait_ms < max_ms ? wait_ms : max_ms);
    if (fds[0].revents & ~POLLOUT && is_closed(fill(&from_supervisor, stream, 2 * CHUNK)))
      close_fd(&stream);
    for (struct frame f; next_frame(&from_supervisor, &f);) handle_supervisor_frame(f);
    if (fds[1].revents) handle_request();
    if (fds[2].revents) handle_signal(signals);
    if (jvm >= 0 && fds[3].revents & ~POLLOUT && is_closed(fill(&from_jvm, jvm, 2 * CHUNK)))
      handle_jvm_exit();
    if (jvm < 0 && state == RUNNING) read_control_file(&from_jvm, service.uid);
    for (struct frame f; next_frame(&from_jvm, &f);) handle_jvm_frame(f);
    if (now_ms() < deadline_ms) continue;
    deadline_ms = UINT64_MAX;
    if (state == IDLE) stop_supervisor();
    if (supervisor > 0) put_empty(&to_supervisor, KILL), control_session(supervisor, kill_request);
  }
}
