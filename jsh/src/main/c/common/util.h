// Failure, the clock and descriptors, for every C program.
#pragma once

#include <stdint.h>

// Reports a fatal error and exits. If a program has set a failure handler, that does both instead.
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
extern void (*failure_handler)(const char *message);
uint64_t now_ms(void);   // CLOCK_MONOTONIC, which the JVM reads too
void close_fd(int *fd);  // unless it is -1, which it is afterwards
