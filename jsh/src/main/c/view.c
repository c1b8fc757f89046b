// Shows the caller's files to a job that runs in a view on another host. See docs/protocol.md.
#include <dirent.h>
#include <sys/sysmacros.h>

#include "launcher.h"

enum query { STAT = 1, LIST = 2, READ_PIECE = 3, STAGE = 4, DISCARD = 5 };
enum {
  ABSENT = 0,                 // the version of a name that does not exist
  MAX_INLINE = 4 * CHUNK,     // bytes of content in one answer to STAT
  MAX_LISTING = 16 * CHUNK,   // bytes of one answer to LIST
  OWNED = 8,                  // beside R_OK, W_OK and X_OK
  TICK_NS = 10 * 1000 * 1000  // the kernel's longest tick
};

static int64_t nanoseconds(struct statx_timestamp time) {
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// A file's version changes whenever the file does. A directory's ignores its times and size, which
// change all through a parallel build.
static uint64_t version_of(const struct statx *file) {
  uint64_t parts[] = {makedev(file->stx_dev_major, file->stx_dev_minor),
                      file->stx_ino,
                      file->stx_mode,
                      (uint64_t)file->stx_uid << 32 | file->stx_gid,
                      file->stx_size,
                      nanoseconds(file->stx_mtime),
                      nanoseconds(file->stx_ctime)};
  uint64_t hash = 0;
  for (int i = 0; i < (S_ISDIR(file->stx_mode) ? 4 : 7); i++) {
    hash = (hash ^ parts[i]) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    hash ^= hash >> 32;
  }
  return hash >> 2 | 2;  // positive, and neither ABSENT nor the 1 that stands for an unknown one
}

// A file that cannot be examined gets the mode 0, and a version that depends on the error.
static uint64_t examine(int directory, const char *path, struct statx *file) {
  int flags = AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC | (*path ? 0 : AT_EMPTY_PATH);
  if (statx(directory, path, flags, STATX_BASIC_STATS, file) == 0) return version_of(file);
  *file = (struct statx){0};
  return errno == ENOENT || errno == ENOTDIR ? ABSENT : (uint64_t)errno << 2 | 2;
}

// Two changes within one tick of the file system's clock leave the same ctime. So content is read
// only once that tick is over, after which any change gives another version.
static void await_next_tick(const struct statx *file) {
  int64_t tick = file->stx_ctime.tv_nsec ? 0 : 2000000000;
  for (int64_t waited = 0; waited < tick + 2 * TICK_NS; waited += 1000000) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    int64_t age = now.tv_sec * 1000000000LL + now.tv_nsec - nanoseconds(file->stx_ctime);
    if (age > tick || age < -10000000000)
      return;  // a time far ahead is from a clock that was wrong
    usleep(1000);
  }
}

// Appends a piece of a file, and returns whether it is whole and from the given version.
static bool put_content(struct buffer *out, const char *path, uint64_t version, off_t offset,
                        size_t size) {
  struct statx file;
  int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  bool good = fd >= 0 && examine(fd, "", &file) == version && S_ISREG(file.stx_mode);
  if (good) await_next_tick(&file);
  good = good && pread(fd, reserve(out, size), size, offset) == (ssize_t)size &&
         examine(fd, "", &file) == version;
  if (good) out->end += size;
  close_fd(&fd);
  return good;
}

static int access_to(const char *path, const struct statx *file) {
  if (!S_ISREG(file->stx_mode) && !S_ISDIR(file->stx_mode)) return R_OK | W_OK | X_OK;
  int granted = 0;
  for (int right = X_OK; right <= R_OK; right *= 2) granted |= access(path, right) ? 0 : right;
  return granted;
}

static void put_entry(struct buffer *out, const char *path, const struct statx *file,
                      uint64_t version, bool with_content) {
  put_number(out, version, 8);
  put_number(out, file->stx_mode, 4);
  if (!file->stx_mode) return;
  put_number(out, file->stx_gid, 4);
  put_number(out, makedev(file->stx_dev_major, file->stx_dev_minor), 8);
  put_number(out, file->stx_ino, 8);
  put_number(out, file->stx_nlink, 4);
  put_number(out, file->stx_size, 8);
  put_number(out, nanoseconds(file->stx_mtime), 8);
  put_number(out, nanoseconds(file->stx_ctime), 8);
  put_number(out, access_to(path, file) | (file->stx_uid == geteuid() ? OWNED : 0), 1);
  put_number(out, 0, 4);
  size_t mark = buffered(out);
  ssize_t count =
      S_ISLNK(file->stx_mode) ? readlink(path, (char *)reserve(out, PATH_MAX), PATH_MAX) : 0;
  if (count > 0) out->end += count;
  if (with_content && S_ISREG(file->stx_mode) && file->stx_size <= CHUNK && mark < MAX_INLINE)
    put_content(out, path, version, 0, file->stx_size);
  end_frame(out, mark);  // fills in the length, as it does for a frame
}

// Each path of a list gives only what it does not share with the path before it.
static void take_next_path(struct frame *f, char path[PATH_MAX]) {
  size_t shared = take_number(f, 2);
  struct frame rest = take_bytes(f);
  if (shared > strlen(path) || shared + remaining(&rest) >= PATH_MAX)
    fail("jobd sent a path that is too long; restart jobd");
  *(char *)mempcpy(path + shared, rest.at, remaining(&rest)) = '\0';
}

static void put_changed_entries(struct buffer *out, struct frame *f) {
  put_number(out, geteuid(), 4);
  put_number(out, getegid(), 4);
  char path[PATH_MAX] = "";
  for (uint32_t index = 0; remaining(f) > 0; index++) {
    take_next_path(f, path);
    struct statx file;
    uint64_t known = take_number(f, 8), version = examine(AT_FDCWD, path, &file);
    bool with_content = take_number(f, 1);
    if (version == known) continue;
    put_number(out, index, 4);
    put_entry(out, path, &file, version, with_content);
  }
}

static bool find_changed(struct frame *f, char path[PATH_MAX]) {
  for (*path = '\0'; remaining(f) > 0; take_number(f, 1)) {
    take_next_path(f, path);
    if (take_number(f, 8) != examine(AT_FDCWD, path, &(struct statx){0})) return true;
  }
  return false;
}

static void put_listing(struct buffer *out, const char *path) {
  revalidate_path(path);
  DIR *directory = opendir(path);
  put_number(out, directory != NULL, 1);
  for (struct dirent *entry; directory && (errno = 0, entry = readdir(directory));) {
    if (strncmp(entry->d_name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) == 0) continue;
    put_number(out, entry->d_type, 1);
    put_number(out, entry->d_ino, 8);
    put_string(out, entry->d_name);
    if (buffered(out) > MAX_LISTING) break;
  }
  if (errno || buffered(out) > MAX_LISTING) clear(out), put_number(out, false, 1);
  if (directory) closedir(directory);
}

static void put_answer(struct buffer *answer, struct frame *f) {
  enum query query = take_number(f, 1);
  if (query == STAT) return put_changed_entries(answer, f);
  if (query == DISCARD) return (void)discard_staged();
  char *path = take_string(f);
  if (query == LIST) put_listing(answer, path);
  if (query == STAGE) put_string(answer, stage_piece(path, f));
  if (query == READ_PIECE) {
    uint64_t version = take_number(f, 8), offset = take_number(f, 8), size = take_number(f, 4);
    put_content(answer, path, version, offset, size < CHUNK ? size : CHUNK);
  }
  free(path);
}

void answer_view_query(struct buffer *out, struct frame *f) {
  static struct buffer answer;
  clear(&answer);
  reserve(&answer, 0);
  put_answer(&answer, f);
  do {
    size_t size = buffered(&answer) < CHUNK ? buffered(&answer) : CHUNK;
    size_t mark = begin_frame(out, VIEW_ANSWER);
    put_number(out, size == buffered(&answer), 1);
    put(out, answer.data + answer.start, size);
    end_frame(out, mark);
    answer.start += size;
  } while (buffered(&answer) > 0);
}

void commit_view(struct buffer *out, struct frame *f) {
  char path[PATH_MAX];
  struct frame read_set = take_bytes(f);
  bool stale = find_changed(&read_set, path);
  const char *error = stale ? "" : apply_changes(f, path);
  discard_staged();
  size_t mark = begin_frame(out, VIEW_COMMITTED);
  put_number(out, stale, 1);
  put_string(out, stale || *error ? path : "");
  put_string(out, error);
  end_frame(out, mark);
}
