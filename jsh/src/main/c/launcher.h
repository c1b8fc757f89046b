// The launcher's frames (docs/protocol.md) and files. A file calls only those listed before it.
#pragma once

#include "directory.h"

enum { PROTOCOL_VERSION = 2 };
enum { MAX_REQUEST = 8 << 20 };  // bytes of argv plus environment
enum to_daemon {
  HELLO = 1,
  INPUT = 2,
  SIGNAL = 3,
  OUTPUT_FAILED = 4,
  RESIZED = 5,
  INSPECTED = 6,
  TOKEN_DONE = 7,
  CHILD_ENDED = 8,
  FETCHED = 9,
  CAPTURED = 10,
  FAILED = 11,
  VIEW_ANSWER = 12,
  VIEW_COMMITTED = 13,
};
enum from_daemon {
  WRITE = 1,
  EXIT = 2,
  DIE = 3,
  EXEC = 4,
  READ = 5,
  SEEK_INPUT = 6,
  SIGNAL_ACK = 7,
  RAW = 8,
  INSPECT = 9,
  PLACE_TOKEN = 10,
  REMOVE_TOKEN = 11,
  GUARD_TARGET = 12,
  REVALIDATE = 13,
  SPAWN = 14,
  OPEN = 15,
  FETCH = 16,
  CAPTURE = 17,
  OPEN_TEMPORARY = 18,
  COMMIT_FILES = 19,
  VIEW_QUERY = 20,
  COMMIT_VIEW = 21,
  CATCH_USER_SIGNALS = 22,
  RESUME = 23,
};

// signals.c. Caught signals stay blocked, except where the launcher waits.
extern int fatal_signal;  // the last signal forwarded that would have ended the launcher, or 0
uint32_t ignored_signals(void);
void catch_signals(void);
void catch_user_signals(void);  // USR1 and USR2 as well
void allow_signals(bool allow);
int next_signal(void);  // 0 if none is pending
bool signal_pending(void);
bool is_interrupted(void);  // by a fatal signal, whether or not that has been forwarded yet
const sigset_t *original_mask(void);
void restore_signals(void);  // before exec: the dispositions and mask that the launcher inherited
void stop_self(void);
__attribute__((noreturn)) void die_by(int number);

// streams.c
extern const char *stream_error;  // why input or output was lost, which rules out success; or NULL
void print_error(const char *message);
void stream_failed(const char *action);  // prints errno, and sets stream_error
int above_stdio(int fd);  // moves a new descriptor, so that a closed 0, 1 or 2 stays closed
bool set_raw(bool on);    // returns whether the terminal was raw before
void put_window(struct buffer *out);

// direct.c
void exec_if_in_view(char **argv);
void exec_if_compiler(char **argv);

// connection.c
extern int daemon_fd;
extern struct buffer to_daemon;
// True for root or a system user at another user's daemon, which must not be shown the environment,
// and may only have the launcher print and exit.
extern bool restricted;
void connect_daemon(char **argv);  // or exits
bool reconnect_daemon(void);       // to the same socket; false if nothing listens there
void send_frames(void);
void send_byte(enum to_daemon type, int value);

// hello.c
void put_hello(struct buffer *out, char **argv, char **env);

// resume.c
void take_resume(struct frame *f);  // leaves the fields that WRITE has too
// Connects again, and returns the words for HELLO; or NULL if the command cannot carry on. It may
// leave the signals as they were inherited.
char **await_next_daemon(void);

// fetch.c
void put_inspected(struct buffer *out, struct frame *f);
void put_fetched(struct buffer *out, struct frame *f);

// input.c
// Returns false if stdin had nothing after all. A peek starts `offset` bytes past where stdin
// began.
bool put_input(struct buffer *out, bool peek, uint64_t offset);
void seek_input(uint64_t total);  // to `total` bytes past where stdin began

// output.c
void open_output(struct frame *f);
// Closes the file behind stream 3 and uses `fd`. Returns whether all files so far were complete.
bool set_output_file(int fd);
// Writes once. Returns false if the daemon hung up while an interrupted launcher waited to write.
bool write_output(int stream, struct frame *data);
bool has_output_failed(void);  // on stdout or stderr

// token.c
int place_token(struct frame *f);  // returns 0 or an errno
void remove_token(void);

// target.c
void note_launch_time(void);
void guard_target(struct frame *f);
void watch_target(void);
void invalidate_target(void);

// shipping.c
void start_capture(struct buffer *out, struct frame *f);
void reap_capture(struct buffer *out, bool wait);
void open_temporary(struct frame *f);
void commit_files(bool keep);  // renames the temporary files into place, or removes them

// commit.c. An error is returned as its text, which is empty if there is none.
#define TEMPORARY_PREFIX ".jsh-view-"
const char *stage_piece(const char *directory, struct frame *f);
const char *apply_changes(struct frame *f, char failed_path[PATH_MAX]);
bool discard_staged(void);

// view.c
void answer_view_query(struct buffer *out, struct frame *f);
void commit_view(struct buffer *out, struct frame *f);
