// Measures the memory of a whole job, since the kernel reports only the peak of its largest
// process, and has a control group limit it.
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

static char cgroup[PATH_MAX];  // of the job that runs, or empty

static int open_in_cgroup(const char *name, int flags) {
  char path[PATH_MAX + 40];
  snprintf(path, sizeof path, "%s/%s", cgroup, name);
  return open(path, flags | O_CLOEXEC);
}

static bool set_in_cgroup(const char *name, uint64_t value) {
  char text[24];
  int fd = open_in_cgroup(name, O_WRONLY);
  bool written =
      write(fd, text, snprintf(text, sizeof text, "%llu", (unsigned long long)value)) > 0;
  close_fd(&fd);
  return written;
}

void remove_cgroup(void) {
  if (*cgroup) rmdir(cgroup);
  *cgroup = '\0';
}

// Each pair of names is that of cgroup v2, and then that of v1.
bool make_cgroup(const char *parent, uint64_t bytes) {
  if (!*parent) return false;
  snprintf(cgroup, sizeof cgroup, "%s/job-%d", parent, getpid());
  if (mkdir(cgroup, 0755) == 0 &&
      (set_in_cgroup("memory.max", bytes) || set_in_cgroup("memory.limit_in_bytes", bytes))) {
    if (!set_in_cgroup("memory.swap.max", 0)) set_in_cgroup("memory.swappiness", 0);
    return true;
  }
  remove_cgroup();
  return false;
}

bool join_cgroup(void) { return !*cgroup || set_in_cgroup("cgroup.procs", 0); }

bool cgroup_has_killed(void) {
  char text[512] = "";
  int fd = open_in_cgroup("memory.events", O_RDONLY);
  if (fd < 0) fd = open_in_cgroup("memory.oom_control", O_RDONLY);
  const char *count = read(fd, text, sizeof text - 1) > 0 ? strstr(text, "\noom_kill ") : NULL;
  close_fd(&fd);
  return count && atoi(count + strlen("\noom_kill ")) > 0;
}

uint64_t memory_of_descendants(void) {
  struct usage usage = {0};
  add_descendants(getpid(), &usage, 0);
  return (usage.own + usage.largest_shared) * sysconf(_SC_PAGESIZE);
}
