// The code that runs as root under --system, and a job's frame types (docs/protocol.md).
#pragma once

#include "frame.h"

// clang-format off
enum to_job {
  START = 1, INPUT = 2, SIGNAL = 3, CLOSE_OUTPUT = 4, CREDIT = 5, KILL = 6, RENEW = 7, RESIZE = 8,
  PROBE = 9, DETACH = 10, TERMINATE = 11, EVICT = 12, LOWER = 13, STAGE = 14, PUT = 15, GO = 16,
  RECORD = 17, SIGNAL_FIRST = 20 };
enum from_job {
  OUTPUT = 1, INPUT_TAKEN = 2, ENDED = 3, NOT_STARTED = 4, READY = 5, PROBED = 6, BEGUN = 7,
  STORED = 8, FILE_FOLLOWS = 9 };
// clang-format on
enum refusal { NO_REFUSAL = -1, DIRECTORY, RESOURCES, LEASE, USER, OUTPUT_FILES, TOOLCHAIN };

static inline void put_empty(struct buffer *b, int type) { end_frame(b, begin_frame(b, type)); }

static inline void put_not_started(struct buffer *b, enum refusal refusal, const char *reason) {
  size_t mark = begin_frame(b, NOT_STARTED);
  put_number(b, refusal, 1);
  put_string(b, reason);
  end_frame(b, mark);
}

// session.c. KILL_TREE also kills descendants that left the session. Both kills wait for the end.
struct request {
  enum { SEND_SIGNAL, LOWER_PRIORITY, KILL_SESSION, KILL_TREE, NICE_SESSION } action;
  int target, signal;  // for SEND_SIGNAL, as kill(2) takes them; for NICE_SESSION, nice and 0
};
bool control_session(pid_t supervisor, struct request request);  // false: ask again later

// record.c. Once the JVM has gone, a detached job's frames come from a file beside its record.
enum { CONTROL_FILE_MS = 100 };  // between reads of that file
void set_record_path(struct frame *f);
bool open_record(uid_t jvm_uid);  // and appends BEGUN
void close_record(const void *last_frame, size_t size);
bool outlive_daemon(void);  // if a record is open, closes descriptors 0 to 2 and returns true
void read_control_file(struct buffer *frames, uid_t jvm_uid);

// account.c
extern struct account {
  uid_t uid;
  gid_t gid, groups[4096];
  int group_count;
  char home_variable[PATH_MAX];  // HOME=...
} service;                       // the JVM's account under --system; otherwise all zeros
void set_service_account(const char *name, const char *min_uid);
const char *find_account(struct frame user, struct account *account);  // NULL, or why it is refused
bool find_owner(uid_t uid, struct account *account);                   // even if it has expired
bool become_account(const struct account *account);                    // irreversibly
bool become_user(struct account *account);  // also drops the daemon's environment and descriptors

// The only two entry points of supervisor/. Under --system, become_user must come first.
__attribute__((noreturn)) void run_supervisor(bool has_monitor, const char *scratch_pattern);
void remove_if_stale(const char *scratch);

__attribute__((noreturn)) void run_monitor(int signals, const char *scratch_pattern);
