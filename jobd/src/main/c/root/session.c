// A job is every process in its supervisor's session, whatever process groups it has made.
#include <dirent.h>
#include <sys/resource.h>

#include "root.h"

// A process stuck in the kernel is not waited for longer: with KILL pending, it runs no more code.
enum { ROUNDS = 100, PAUSE_US = 2000 };

// Returns whether a process is alive and no zombie, and finds its parent.
static bool is_running(pid_t pid, pid_t *parent) {
  char path[40], stat[128] = "", state;
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  const char *after_name = read(fd, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
  close_fd(&fd);
  return after_name && sscanf(after_name, ") %c %d", &state, parent) == 2 && state != 'Z';
}

// Returns whether it killed a running process. Zombies are killed too, for their other threads.
static bool apply(pid_t supervisor, struct request request) {
  bool killed = false, tree = request.action == KILL_TREE;
  DIR *processes = request.action == NICE_SESSION ? NULL : opendir("/proc");
  for (struct dirent *entry; processes && (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name), parent = 0, group;
    if (pid <= 0 || pid == supervisor || (!tree && getsid(pid) != supervisor)) continue;
    bool running = is_running(pid, &parent);
    if ((getsid(pid) != supervisor && parent != supervisor) || (group = getpgid(pid)) < 1) continue;
    if (request.action == LOWER_PRIORITY) {
      setpriority(PRIO_PGRP, group, 19);  // only a whole group's priority reaches every thread
    } else if (request.action != SEND_SIGNAL) {
      killed |= kill(pid, SIGKILL) == 0 && running;
    } else if (request.target == pid || request.target == -group) {
      kill(request.target, request.signal);
      break;
    }
  }
  if (processes) closedir(processes);
  return killed;
}

bool control_session(pid_t supervisor, struct request request) {
  for (int i = 0; i < ROUNDS && apply(supervisor, request); i++) usleep(PAUSE_US);
  if (request.action != NICE_SESSION) return true;
  // A desktop's kernel shares the CPU between sessions first, whatever their processes' priorities.
  char path[40];
  snprintf(path, sizeof path, "/proc/%d/autogroup", supervisor);
  int autogroup = open(path, O_WRONLY | O_CLOEXEC);
  bool too_soon = dprintf(autogroup, "%u", (uint8_t)request.target) < 0 && errno == EAGAIN;
  close_fd(&autogroup);
  return !too_soon;
}
