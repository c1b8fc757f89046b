#include "directory.h"

#include <sys/statfs.h>
#include <sys/sysmacros.h>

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

// A client trusts its cached names in a directory until it sees that directory change, so the path
// is walked from the top down. Components that it shares with `done` are skipped.
static void revalidate_components(const char *path, const char *done, int links_left) {
  char part[PATH_MAX], target[PATH_MAX];
  for (size_t start = 0, end; path[start]; start = end + strspn(path + end, "/")) {
    end = start + strcspn(path + start, "/");
    if (end >= sizeof part) return;
    if (end == 0 || (strncmp(path, done, end) == 0 && (done[end] == '/' || !done[end]))) continue;
    *(char *)mempcpy(part, path, end) = '\0';
    struct statx found;
    if (statx(AT_FDCWD, part, AT_STATX_FORCE_SYNC | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
              STATX_BASIC_STATS, &found) < 0)
      return;
    ssize_t size =
        S_ISLNK(found.stx_mode) && links_left > 0 ? readlink(part, target, sizeof target) : 0;
    if (size > 0 && start + size < sizeof part) {
      *(char *)mempcpy(*target == '/' ? part : part + start, target, size) = '\0';
      revalidate_components(part, "", links_left / 2);
    }
  }
}

void revalidate_path(const char *path) { revalidate_components(path, "", 4); }

void revalidate(char *const *paths) {
  revalidate_path(".");
  for (const char *done = "."; *paths; done = *paths++) revalidate_components(*paths, done, 4);
}

void set_mtime(int directory, const char *path, struct timespec modified) {
  utimensat(directory, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, modified},
            AT_SYMLINK_NOFOLLOW);
}

// make may have the directory as a prerequisite, so the directory's mtime is restored at once.
int change_token(int directory, const char *token, bool create) {
  struct stat before;
  if (fstatat(directory, ".", &before, 0) < 0) return errno;
  int result = create ? openat(directory, token, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                      : unlinkat(directory, token, 0);
  if (result < 0) return errno;
  if (create) close(result);
  set_mtime(directory, ".", before.st_mtim);
  return 0;
}

void make_parents(int directory, const char *file) {
  char parent[PATH_MAX];
  for (const char *slash = file; (slash = strchr(slash, '/')); slash++) {
    snprintf(parent, sizeof parent, "%.*s", (int)(slash - file), file);
    mkdirat(directory, parent, 0777);
  }
}

bool stamps_match(int directory, struct frame *f) {
  bool match = true;
  for (uint64_t count = take_number(f, 4); count > 0; count--) {
    struct stat file;
    if (fstatat(directory, take_word(f), &file, 0) < 0) file = (struct stat){0};
    match &= take_number(f, 8) == file.st_ino;
    match &= take_number(f, 8) == (uint64_t)file.st_size;
    match &= take_number(f, 8) == file.st_ctim.tv_sec * 1000000000ULL + file.st_ctim.tv_nsec;
  }
  return match;
}
