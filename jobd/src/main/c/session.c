// A job is all that runs in its supervisor's session, whatever process groups it has made.
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spawn.h"

// A process stuck in the kernel is not waited for longer: with KILL pending, it runs no more code.
enum { ROUNDS = 100, PAUSE_MS = 2 };

static bool is_running(pid_t pid) {
  char path[40], stat[128] = "";
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  const char *after_name = read(fd, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
  close(fd);
  return after_name && after_name[2] != 'Z';
}

// Returns whether any member was still running. A zombie's other threads may be, so it is killed
// too.
static bool kill_members(pid_t session) {
  DIR *processes = opendir("/proc");
  if (!processes) return false;
  bool found = false;
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name);
    if (pid <= 0 || pid == getpid() || getsid(pid) != session) continue;
    found |= is_running(pid);
    kill(pid, SIGKILL);
  }
  closedir(processes);
  return found;
}

void end_session(pid_t session) {
  for (int round = 0; round < ROUNDS && kill_members(session); round++) poll(NULL, 0, PAUSE_MS);
}
