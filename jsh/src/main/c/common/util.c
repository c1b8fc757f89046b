#include "util.h"

#include <stdarg.h>
#include <sys/syscall.h>

void (*failure_handler)(const char *message);

void fail(const char *format, ...) {
  char message[PATH_MAX + 200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  if (failure_handler) failure_handler(message);
  dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, message);
  _exit(1);
}

uint64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

void close_fd(int *fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

void close_other_fds(void) {
  if (syscall(SYS_close_range, 3, ~0u, 0) == 0) return;
  for (long fd = 3, end = sysconf(_SC_OPEN_MAX); fd < end; fd++) close(fd);
}
