// Catches the signals that are meant for the job, and those that report a child's end or a resize.

#include "launcher.h"

// Stopping comes before continuing, should both be pending. The daemon may ask for the last two.
static const int CAUGHT[] = {SIGINT,  SIGTERM,  SIGHUP,  SIGQUIT, SIGTSTP,
                             SIGCONT, SIGWINCH, SIGCHLD, SIGUSR1, SIGUSR2};
enum { COUNT = sizeof CAUGHT / sizeof *CAUGHT, ALWAYS_CAUGHT = COUNT - 2 };

static volatile sig_atomic_t pending[32];
static sigset_t original, blocking;
static uint32_t ignored;
int fatal_signal;

uint32_t ignored_signals(void) {
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      ignored |= 1u << number;
  }
  return ignored;
}

static void mark_pending(int number) { pending[number] = true; }

// Without SA_RESTART, so that a signal interrupts a blocked write.
static void intercept(int number) {
  if (number == SIGCHLD || !(ignored & 1u << number))
    sigaction(number, &(struct sigaction){.sa_handler = mark_pending}, NULL);
}

void catch_signals(void) {
  sigprocmask(SIG_BLOCK, NULL, &original);
  blocking = original;
  for (int i = 0; i < ALWAYS_CAUGHT; i++) sigaddset(&blocking, CAUGHT[i]);
  sigaddset(&blocking, SIGTTIN);  // or a background read of the terminal stops the launcher
  allow_signals(false);
  for (int i = 0; i < ALWAYS_CAUGHT; i++) intercept(CAUGHT[i]);
  intercept(SIGPIPE);  // not ignored, because exec would pass that on
}

void catch_user_signals(void) {
  for (int i = ALWAYS_CAUGHT; i < COUNT; i++) sigaddset(&blocking, CAUGHT[i]);
  allow_signals(false);
  for (int i = ALWAYS_CAUGHT; i < COUNT; i++) intercept(CAUGHT[i]);
}

void allow_signals(bool allow) { sigprocmask(SIG_SETMASK, allow ? &original : &blocking, NULL); }

void restore_signals(void) {
  for (int i = 0; i < ALWAYS_CAUGHT; i++)
    signal(CAUGHT[i], ignored & 1u << CAUGHT[i] ? SIG_IGN : SIG_DFL);
  allow_signals(true);
}

const sigset_t *original_mask(void) { return &original; }

bool signal_pending(void) {
  for (int i = 0; i < COUNT; i++) {
    if (pending[CAUGHT[i]]) return true;
  }
  return false;
}

bool is_interrupted(void) {
  allow_signals(true);
  allow_signals(false);
  return fatal_signal || pending[SIGINT] || pending[SIGTERM] || pending[SIGHUP] || pending[SIGQUIT];
}

int next_signal(void) {
  for (int i = 0; i < COUNT; i++) {
    if (!pending[CAUGHT[i]]) continue;
    pending[CAUGHT[i]] = false;
    return CAUGHT[i];
  }
  return 0;
}

void stop_self(void) {
  sigset_t blocked;
  if (pending[SIGCONT] || (sigpending(&blocked) == 0 && sigismember(&blocked, SIGCONT))) return;
  signal(SIGTSTP, SIG_DFL);
  raise(SIGTSTP);
  allow_signals(true);
  // In an orphaned process group TSTP does nothing, but the launcher must stop as its job has.
  if (!pending[SIGCONT]) raise(SIGSTOP);
  allow_signals(false);
  intercept(SIGTSTP);
}

void die_by(int number) {
  prctl(PR_SET_DUMPABLE, 0);  // the launcher's core file would overwrite the job's
  signal(number, SIG_DFL);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  sigprocmask(SIG_UNBLOCK, &one, NULL);
  raise(number);
  _exit(128 + number);
}
