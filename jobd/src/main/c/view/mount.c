// One FUSE mount serves all jobs of one user from one host, so that they share the kernel's cache
// of file contents. It lies in namespaces of its own, which last while the daemon holds them open.
#include <sched.h>
#include <sys/mount.h>

#include "view.h"

// Any directory would do. This one hides nothing that a job needs from the executing host.
static const char MOUNT_POINT[] = "/tmp";

// What a job has of the executing host. ViewTree.java has the same list.
static const char *const HOST_PATHS[] = {"/proc",     "/sys",        "/dev/null",    "/dev/zero",
                                         "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"};

static bool write_text(const char *path, const char *format, unsigned inside, unsigned outside) {
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  bool written = fd >= 0 && dprintf(fd, format, inside, outside) > 0;
  if (fd >= 0) close(fd);
  return written;
}

// The job gets the ids that its caller has at home, so that the caller's /etc/passwd names it.
enum step make_mount(uid_t uid, gid_t gid, int fds[FD_COUNT]) {
  uid_t own_uid = geteuid();
  gid_t own_gid = getegid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0) return MAKE_NAMESPACES;
  if (!write_text("/proc/self/setgroups", "deny", 0, 0) ||
      !write_text("/proc/self/uid_map", "%u %u 1", uid, own_uid) ||
      !write_text("/proc/self/gid_map", "%u %u 1", gid, own_gid) ||
      (fds[USER_NS] = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC)) < 0 ||
      (fds[MOUNT_NS] = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC)) < 0)
    return MAP_IDS;
  if ((fds[FUSE] = open("/dev/fuse", O_RDWR | O_CLOEXEC)) < 0) return OPEN_FUSE;
  char options[120];
  snprintf(options, sizeof options,
           "fd=%d,rootmode=40000,user_id=%u,group_id=%u,default_permissions", fds[FUSE], uid, gid);
  if (mount("jobd-view", MOUNT_POINT, "fuse", MS_NOSUID | MS_NODEV | MS_NOATIME, options) == 0)
    return WORKS;
  return errno == EINVAL || errno == ENODEV ? OPEN_FUSE : MOUNT_FUSE;
}

void join_mount(const int namespaces[2]) {
  if (setns(namespaces[USER_NS], CLONE_NEWUSER) < 0 || setns(namespaces[MOUNT_NS], CLONE_NEWNS) < 0)
    fail("cannot enter its namespaces: %m");
}

// The job's own mounts are in a further namespace, which ends with the job's last process.
void enter_root(const char *name) {
  if (unshare(CLONE_NEWNS) < 0 || chdir(MOUNT_POINT) < 0 || chdir(name) < 0)
    fail("cannot enter its root: %m");
  for (size_t i = 0; i < sizeof HOST_PATHS / sizeof *HOST_PATHS; i++) {
    if (mount(HOST_PATHS[i], HOST_PATHS[i] + 1, NULL, MS_BIND | MS_REC, NULL) < 0)
      fail("cannot mount %s: %m", HOST_PATHS[i]);
  }
  if (chroot(".") < 0) fail("cannot change its root: %m");
}
