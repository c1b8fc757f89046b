// The launcher's parts, and the frames that pass between it and the daemon (docs/protocol.md).
#pragma once

#include <signal.h>

#include "frame.h"

enum { PROTOCOL_VERSION = 2 };
enum to_daemon {
  HELLO = 1,
  INPUT,
  SIGNAL,
  OUTPUT_FAILED,
  RESIZED,
  INSPECTED,
  TOKEN_DONE,
  CHILD_ENDED,
  FETCHED,
  CAPTURED,
  FAILED
};
enum from_daemon {
  WRITE = 1,
  EXIT,
  DIE,
  EXEC,
  READ,
  SETTLE,
  NOTED,
  RAW,
  INSPECT,
  PLACE_TOKEN,
  REMOVE_TOKEN,
  GUARD,
  REVALIDATE,
  SPAWN,
  OPEN,
  FETCH,
  CAPTURE,
  DRAFT,
  CONCLUDE,
};

// launcher.c
extern int daemon_fd;
extern int ending_signal;  // the last one forwarded that would have ended us
void send_byte(enum to_daemon type, int value);
void handle_signals(void);
// Puts back the terminal and the files, then does as EXIT or DIE says.
__attribute__((noreturn)) void leave(enum from_daemon how, int value);
// Reports errno. A job that lost some of its input or output cannot end in success.
void stream_failed(const char *action);
// A closed stdin, stdout or stderr must stay closed, and not become one of ours.
int above_stdio(int fd);

// connect.c: returns a socket to a daemon, or ends the process. Root and system users must be wary
// of a daemon that is not their own: they show it no environment, and only print and exit for it.
int connect_daemon(char **argv, bool *wary);

// hello.c: describes this process.
void put_hello(struct buffer *out, char **argv, char **env, uint32_t ignored_signals);
// Describes the nearest directory that exists, from a path upwards.
void put_inspection(struct buffer *out, struct frame *f);

// input.c: reads or peeks at stdin. Returns false if there was nothing to be had after all.
bool put_input(struct buffer *out, bool peek);
// Leaves stdin `total` bytes past where it stood at the start.
void settle_input(uint64_t total);

// output.c
void open_output(struct frame *f);
// Makes this the file stream, in place of any other. Returns whether all those were written whole.
bool write_to(int fd);
void write_output(struct frame *f);

// files.c
int place_token(struct frame *f);  // returns 0 or an errno
void remove_token(void);
void guard_target(struct frame *f);
void watch_target(void);
void mend_target(void);

// fetch.c: says what is at a path, and sends a piece of it.
void put_fetched(struct buffer *out, struct frame *f);

// ship.c
void capture(struct buffer *out, struct frame *f);
void reap_capture(struct buffer *out, bool wait);
void open_draft(struct frame *f);
void conclude_drafts(bool keep);

// terminal.c
bool set_raw(bool on);  // returns whether it was
void put_window(struct buffer *out);

// signals.c: caught signals stay blocked, except where the launcher waits.
uint32_t ignored_signals(void);
void catch_signals(void);
void allow_signals(bool allow);
int next_signal(void);  // 0 if none is pending
bool signal_pending(void);
const sigset_t *original_mask(void);
// Gives a program that is about to replace us the dispositions and mask that we were given.
void release_signals(void);
void stop_self(void);
__attribute__((noreturn)) void die_by(int number);
