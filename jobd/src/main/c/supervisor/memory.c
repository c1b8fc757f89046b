// Measures the memory of a whole job. The kernel reports only the peak of its largest process.
#include <dirent.h>

#include "supervisor.h"

enum { MAX_DEPTH = 64 };

// In pages. Processes mostly map the same files, so only the largest such share is counted.
struct usage {
  uint64_t own, largest_shared;
};

static void add_process(pid_t pid, struct usage *usage) {
  char path[40], text[128] = "";
  snprintf(path, sizeof path, "/proc/%d/statm", pid);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  unsigned long resident, shared;
  if (read(fd, text, sizeof text - 1) > 0 && sscanf(text, "%*u %lu %lu", &resident, &shared) == 2) {
    usage->own += resident - shared;
    if (shared > usage->largest_shared) usage->largest_shared = shared;
  }
  close_fd(&fd);
}

// Each thread has a list of its own children.
static void add_descendants(pid_t pid, struct usage *usage, int depth) {
  char path[80];
  snprintf(path, sizeof path, "/proc/%d/task", pid);
  DIR *threads = depth < MAX_DEPTH ? opendir(path) : NULL;
  for (struct dirent *thread; threads && (thread = readdir(threads));) {
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, atoi(thread->d_name));
    FILE *children = *thread->d_name == '.' ? NULL : fopen(path, "re");
    for (pid_t child; children && fscanf(children, "%d", &child) == 1;) {
      add_process(child, usage);
      add_descendants(child, usage, depth + 1);
    }
    if (children) fclose(children);
  }
  if (threads) closedir(threads);
}

uint64_t memory_of_descendants(void) {
  struct usage usage = {0};
  add_descendants(getpid(), &usage, 0);
  return (usage.own + usage.largest_shared) * sysconf(_SC_PAGESIZE);
}
