// A detached job's run record (docs/storage.md). The JVM makes it; it is locked while the job runs.
#include <sys/fsuid.h>

#include "root.h"

static int record = -1;
static char path[PATH_MAX], control_path[PATH_MAX + 8];
static off_t control_offset;

// The JVM chooses the path, so root opens it with the JVM's rights, and only if the JVM owns it.
static int open_as(uid_t uid, const char *name, int flags) {
  setfsuid(uid);
  int fd = open(name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  setfsuid(geteuid());
  struct stat file;
  if (fd < 0 ||
      (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && (uid == geteuid() || file.st_uid == uid)))
    return fd;
  close(fd);
  errno = EPERM;
  return -1;
}

void set_record_path(struct frame *f) {
  struct frame name = take_bytes(f);
  snprintf(path, sizeof path, "%.*s", (int)remaining(&name), name.at);
  snprintf(control_path, sizeof control_path, "%s.orders", path);
  control_offset = 0;
}

// A later JVM removes the record of a job that has not begun, and may then start the job elsewhere.
bool open_record(uid_t jvm_uid) {
  struct stat file;
  if ((record = open_as(jvm_uid, path, O_WRONLY | O_APPEND)) < 0) return false;
  errno = ENOENT;
  if (fcntl(record, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0 || fstat(record, &file) < 0 ||
      file.st_nlink == 0 || write(record, (char[]){0, 0, 0, 1, BEGUN}, FRAME_HEADER) < FRAME_HEADER)
    close_fd(&record);
  return record >= 0;
}

// If this write fails, the job counts as lost, unless the JVM is there to receive the frame.
void close_record(const void *last_frame, size_t size) {
  if (record >= 0 && size <= PIPE_BUF) (void)!write(record, last_frame, size);
  close_fd(&record);
}

// jobd-spawn, and whoever reads the daemon's log, wait until those descriptors are closed.
bool outlive_daemon(void) {
  for (int fd = 0; fd < 3 && record >= 0; fd++) dup2(open("/dev/null", O_RDWR | O_CLOEXEC), fd);
  return record >= 0;
}

void read_control_file(struct buffer *frames, uid_t jvm_uid) {
  int fd = open_as(jvm_uid, control_path, O_RDONLY);
  ssize_t count = fd >= 0 && lseek(fd, control_offset, SEEK_SET) >= 0 ? fill(frames, fd, 4096) : 0;
  if (count > 0) control_offset += count;
  close_fd(&fd);
}
