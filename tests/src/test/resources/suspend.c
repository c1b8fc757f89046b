// Preloaded into a daemon, this makes it seem that the machine has slept for as many seconds as the
// file $SLEPT has bytes: the wall clock and the boot clock jump, and the monotonic one does not.
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = syscall(SYS_clock_gettime, clock, time);
  struct stat file;
  const char *path = getenv("SLEPT");
  if ((clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME) && path && stat(path, &file) == 0)
    time->tv_sec += file.st_size;
  return result;
}
