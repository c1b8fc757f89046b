// The daemon sees a user's files only through the launcher: a script to submit, or a job's output.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher.h"

enum kind { MISSING, PLAIN_FILE, DIRECTORY, OTHER };
enum { MOST_SEARCHED = 64 << 20 };

static ssize_t read_piece(const char *path, void *room, size_t size, off_t offset) {
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (fd < 0) return -1;
  ssize_t count = pread(fd, room, size, offset);
  int error = errno;
  close(fd);
  errno = error;
  return count;
}

void put_fetched(struct buffer *out, struct frame *f) {
  static unsigned char piece[CHUNK];
  char *path = take_string(f);
  off_t offset = take_number(f, 8);
  size_t most = take_number(f, 4);

  struct stat file;
  enum kind kind = stat(path, &file) < 0   ? MISSING
                   : S_ISREG(file.st_mode) ? PLAIN_FILE
                   : S_ISDIR(file.st_mode) ? DIRECTORY
                                           : OTHER;
  ssize_t count = kind == MISSING ? -1 : 0;
  if (kind == PLAIN_FILE && most > 0)
    count = read_piece(path, piece, most < CHUNK ? most : CHUNK, offset);
  const char *trouble = count < 0 ? strerror(errno) : "";

  size_t mark = begin_frame(out, FETCHED);
  put_number(out, kind, 1);
  put_number(out, access(path, W_OK) == 0, 1);
  put_number(out, access(path, X_OK) == 0, 1);
  put_string(out, trouble);
  put(out, piece, count < 0 ? 0 : count);
  end_frame(out, mark);
  free(path);
}

static bool holds(const char *path, const char *marker, char **words) {
  static struct buffer text;
  text.start = text.end = 0;
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  ssize_t count = fd;
  while (count >= 0 && buffered(&text) < MOST_SEARCHED && (count = fill(&text, fd, 4 * CHUNK)) > 0)
    continue;
  close(fd);
  if (count != 0) return true;
  put(&text, "", 1);
  const char *at = (char *)text.data, *end = at + text.end;
  while ((at = memmem(at, end - at, marker, strlen(marker)))) {
    at += strlen(marker);
    at += strspn(at, " \t\\\r\n");
    for (char **word = words; *word; word++) {
      if (strncmp(at, *word, strlen(*word)) == 0) return true;
    }
  }
  return false;
}

void put_searched(struct buffer *out, struct frame *f) {
  char **files = take_words(f), *marker = take_string(f), **words = take_words(f), **file = files;
  while (*file && *marker && !holds(*file, marker, words)) file++;
  size_t mark = begin_frame(out, SEARCHED);
  put_number(out, *file != NULL, 1);
  end_frame(out, mark);
  free(files);
  free(marker);
  free(words);
}
