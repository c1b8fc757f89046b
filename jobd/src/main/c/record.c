// A detached job's record: the JVM makes the file, and we hold its lock for as long as we run the
// job.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spawn.h"

static int record = -1;
static char orders_path[PATH_MAX + 8];
static off_t orders_taken;

// A later JVM removes the record of a job that has not begun, and may then start that elsewhere.
bool open_record(const char *path) {
  static const unsigned char begun[] = {0, 0, 0, 1, BEGUN};
  struct stat file;
  snprintf(orders_path, sizeof orders_path, "%s.orders", path);
  orders_taken = 0;
  if ((record = open_as_service(path, O_WRONLY | O_APPEND)) < 0) return false;
  errno = ENOENT;
  if (fcntl(record, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
      fstat(record, &file) == 0 && file.st_nlink > 0 &&
      write(record, begun, sizeof begun) == sizeof begun) {
    return true;
  }
  close_fd(&record);
  return false;
}

// If this write fails, the job counts as lost, unless the JVM is there to be told.
void close_record(const void *last_frame, size_t size) {
  if (record >= 0) (void)!write(record, last_frame, size);
  close_fd(&record);
}

void read_orders(struct buffer *orders) {
  int fd = open_as_service(orders_path, O_RDONLY);
  ssize_t count = fd >= 0 && lseek(fd, orders_taken, SEEK_SET) >= 0 ? fill(orders, fd, 4096) : 0;
  if (count > 0) orders_taken += count;
  close_fd(&fd);
}
