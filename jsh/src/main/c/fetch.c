// The daemon sees a user's files only through the launcher: a script to submit, or a job's output.
#include "launcher.h"

enum kind { MISSING, PLAIN_FILE, DIRECTORY, OTHER };

static ssize_t read_piece(const char *path, void *into, size_t size, off_t offset) {
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (fd < 0) return -1;
  ssize_t count = pread(fd, into, size, offset);
  int error = errno;
  close(fd);
  errno = error;
  return count;
}

// Says what is at a path, and sends a piece of it.
void put_fetched(struct buffer *out, struct frame *f) {
  static unsigned char piece[CHUNK];
  char *path = take_string(f);
  off_t offset = take_number(f, 8);
  size_t most = take_number(f, 4);

  if (offset == 0) revalidate((char *[]){path, NULL});
  struct stat file;
  enum kind kind = stat(path, &file) < 0   ? MISSING
                   : S_ISREG(file.st_mode) ? PLAIN_FILE
                   : S_ISDIR(file.st_mode) ? DIRECTORY
                                           : OTHER;
  ssize_t count = kind == MISSING ? -1 : 0;
  if (kind == PLAIN_FILE && most > 0)
    count = read_piece(path, piece, most < CHUNK ? most : CHUNK, offset);
  const char *error_text = count < 0 ? strerror(errno) : "";

  size_t mark = begin_frame(out, FETCHED);
  put_number(out, kind, 1);
  put_number(out, access(path, W_OK) == 0, 1);
  put_number(out, access(path, X_OK) == 0, 1);
  put_number(out, kind == PLAIN_FILE ? file.st_size : 0, 8);
  put_string(out, error_text);
  put(out, piece, count < 0 ? 0 : count);
  end_frame(out, mark);
  free(path);
}

// Describes the nearest directory that exists, from a path upwards.
void put_inspected(struct buffer *out, struct frame *f) {
  char *path = take_string(f), *real;
  while (!(real = realpath(*path ? path : "/", NULL)) && strrchr(path, '/'))
    *strrchr(path, '/') = '\0';
  size_t mark = begin_frame(out, INSPECTED);
  put_string(out, real ? real : "");
  put_identity(out, identify(real ? real : ""));
  end_frame(out, mark);
  free(real);
  free(path);
}
