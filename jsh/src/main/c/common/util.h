// The usual system headers, failure, the clock and descriptors, for every C file.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Reports a fatal error and exits. If a program has set a failure handler, that does both instead.
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
extern void (*failure_handler)(const char *message);
uint64_t now_ms(void);       // CLOCK_BOOTTIME, which the JVM reads too
void close_fd(int *fd);      // unless it is -1, which it is afterwards
void close_other_fds(void);  // all but stdin, stdout and stderr
