// A job is all that runs in its supervisor's session, whatever process groups it has made.
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "spawn.h"

// A process stuck in the kernel is not waited for longer: with KILL pending, it runs no more code.
enum { ROUNDS = 100, PAUSE_MS = 2 };

// Returns its state's letter, or 0 if it has gone.
static char read_state(pid_t pid, pid_t *parent) {
  char path[40], stat[128] = "", state = 0;
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  const char *after_name = read(fd, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
  close(fd);
  return after_name && sscanf(after_name, ") %c %d", &state, parent) == 2 ? state : 0;
}

// Returns whether any member was still running. A zombie's other threads may be, so it counts too.
static bool each_member(pid_t session, bool children_too, void (*act)(pid_t)) {
  DIR *processes = opendir("/proc");
  if (!processes) return false;
  bool found = false;
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name), parent = 0;
    if (pid <= 0 || pid == getpid() || (!children_too && getsid(pid) != session)) continue;
    char state = read_state(pid, &parent);
    if (getsid(pid) != session && parent != getpid()) continue;
    found |= state && state != 'Z';
    act(pid);
  }
  closedir(processes);
  return found;
}

static void end(pid_t pid) { kill(pid, SIGKILL); }

void end_session(pid_t session, bool wholly) {
  for (int round = 0; round < ROUNDS && each_member(session, wholly, end); round++)
    poll(NULL, 0, PAUSE_MS);
}

// For a whole process group, this reaches every thread.
static void lower(pid_t pid) {
  pid_t group = getpgid(pid);
  if (group > 0) setpriority(PRIO_PGRP, group, 19);
}

void lower_session(void) {
  each_member(getpid(), false, lower);
  // A desktop's kernel shares the CPU between sessions first, whatever their processes' priorities.
  int autogroup = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);
  if (autogroup >= 0) (void)!write(autogroup, "19", 2);
  close_fd(&autogroup);
}
