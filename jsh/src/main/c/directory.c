#include "directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct identity identify(const char *path) {
  struct statx found;
  if (statx(AT_FDCWD, path, 0, STATX_TYPE | STATX_INO | STATX_MNT_ID, &found) < 0)
    return (struct identity){0};
  errno = ENOTDIR;
  if (!S_ISDIR(found.stx_mode)) return (struct identity){0};
  return (struct identity){makedev(found.stx_dev_major, found.stx_dev_minor),
                           found.stx_mask & STATX_MNT_ID ? found.stx_mnt_id : 0, found.stx_ino};
}

void put_identity(struct buffer *b, struct identity id) {
  put_number(b, id.device, 8);
  put_number(b, id.mount, 8);
  put_number(b, id.inode, 8);
}

static bool on_network(const char *path) {
  enum {
    NFS = 0x6969,
    CIFS = 0xff534d42,
    SMB2 = 0xfe534d42,
    PLAN9 = 0x01021997,
    FUSE = 0x65735546
  };
  struct statfs system;
  if (statfs(path, &system) < 0) return false;
  uint32_t type = system.f_type;
  return type == NFS || type == CIFS || type == SMB2 || type == PLAN9 || type == FUSE;
}

void revalidate(char *const *paths) {
  if (!*paths || !on_network(*paths)) return;
  for (; *paths; paths++) {
    // Opening a FIFO or a device would be felt by its other end.
    struct stat file;
    if (stat(*paths, &file) < 0 || !(S_ISREG(file.st_mode) || S_ISDIR(file.st_mode))) continue;
    int fd = open(*paths, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0) close(fd);
  }
}

void set_time(int directory, const char *path, struct timespec modified) {
  utimensat(directory, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, modified},
            AT_SYMLINK_NOFOLLOW);
}

// make may have the directory as a prerequisite, so its time is put back at once.
int change_token(int directory, const char *token, bool create) {
  struct stat before;
  if (fstatat(directory, ".", &before, 0) < 0) return errno;
  int result = create ? openat(directory, token, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                      : unlinkat(directory, token, 0);
  if (result < 0) return errno;
  if (create) close(result);
  set_time(directory, ".", before.st_mtim);
  return 0;
}

void make_folders(int directory, const char *file) {
  char folder[PATH_MAX];
  for (const char *slash = file; (slash = strchr(slash, '/')); slash++) {
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - file), file);
    mkdirat(directory, folder, 0777);
  }
}

bool stamps_hold(int directory, struct frame *f) {
  bool hold = true;
  for (uint64_t count = take_number(f, 4); count > 0; count--) {
    struct stat file;
    if (fstatat(directory, take_word(f), &file, 0) < 0) file = (struct stat){0};
    hold &= take_number(f, 8) == file.st_ino;
    hold &= take_number(f, 8) == (uint64_t)file.st_size;
    hold &= take_number(f, 8) == file.st_ctim.tv_sec * 1000000000ULL + file.st_ctim.tv_nsec;
  }
  return hold;
}
