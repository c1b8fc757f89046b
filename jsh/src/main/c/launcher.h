// The launcher's parts, and the frames that pass between it and the daemon (docs/protocol.md).
#pragma once

#include <signal.h>

#include "frame.h"

enum { PROTOCOL_VERSION = 1 };
enum to_daemon { HELLO = 1, INPUT, SIGNAL, OUTPUT_FAILED };
enum from_daemon { WRITE = 1, EXIT, DIE, EXEC, READ, SETTLE, NOTED };

// connect.c: returns a socket to this user's daemon, or ends the process.
int connect_daemon(char **argv);
// Like fail, except that --help and --version are still answered.
__attribute__((noreturn, format(printf, 2, 3))) void no_daemon(char **argv, const char *format,
                                                               ...);

// hello.c: describes this process.
void put_hello(struct buffer *out, char **argv, uint32_t ignored_signals);

// input.c: reads or peeks at stdin. Returns false if there was nothing to be had after all.
bool put_input(struct buffer *out, bool peek);
// Leaves stdin `total` bytes past where it stood at the start.
void settle_input(uint64_t total);

// signals.c: caught signals stay blocked, except where the launcher waits.
uint32_t ignored_signals(void);
void catch_signals(void);
void allow_signals(bool allow);
int next_signal(void);  // 0 if none is pending
bool signal_pending(void);
const sigset_t *original_mask(void);
void stop_self(void);
__attribute__((noreturn)) void die_by(int number);

// launcher.c: a closed stdin, stdout or stderr must stay closed, and not become one of ours.
int above_stdio(int fd);
// Reports errno. A job that lost some of its input or output cannot end in success.
void stream_failed(const char *action);
