// Builds HELLO, which describes this process: its arguments, environment, directory and streams.
#include <sys/sysmacros.h>

#include "launcher.h"

enum kind { CLOSED, DEV_NULL, REGULAR, PIPE, SOCKET, TERMINAL, OTHER };

static enum kind kind_of(int fd, struct stat *file) {
  if (fstat(fd, file) < 0) return CLOSED;
  if (S_ISREG(file->st_mode)) return REGULAR;
  if (S_ISFIFO(file->st_mode)) return PIPE;
  if (S_ISSOCK(file->st_mode)) return SOCKET;
  if (S_ISCHR(file->st_mode) && file->st_rdev == makedev(1, 3)) return DEV_NULL;
  return isatty(fd) ? TERMINAL : OTHER;
}

static bool same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void put_streams(struct buffer *out) {
  struct stat files[3] = {0}, parent_stdout;
  for (int fd = 0; fd < 3; fd++) put_number(out, kind_of(fd, &files[fd]), 1);
  put_number(out, same_file(&files[1], &files[2]), 1);

  char path[40];
  snprintf(path, sizeof path, "/proc/%d/fd/1", getppid());
  put_number(out,
             S_ISFIFO(files[1].st_mode) && stat(path, &parent_stdout) == 0 &&
                 !same_file(&files[1], &parent_stdout),
             1);
}

static void put_parent_name(struct buffer *out) {
  char path[40], name[32] = "";
  snprintf(path, sizeof path, "/proc/%d/comm", getppid());
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd >= 0) {
    if (read(fd, name, sizeof name - 1) > 0) name[strcspn(name, "\n")] = '\0';
    close(fd);
  }
  put_string(out, name);
}

// One poll tells which descriptors are open, at a fraction of the cost of listing /proc/self/fd.
static void put_inherited_pipes(struct buffer *out) {
  enum { FIRST = 3, COUNT = 253 };
  struct pollfd fds[COUNT];
  for (int i = 0; i < COUNT; i++) fds[i] = (struct pollfd){.fd = FIRST + i};
  if (poll(fds, COUNT, 0) < 0) return;
  for (int i = 0; i < COUNT; i++) {
    struct stat file;
    if (fds[i].revents & POLLNVAL || kind_of(fds[i].fd, &file) != PIPE) continue;
    put_number(out, fds[i].fd, 4);
    put_number(out, file.st_ino, 8);
  }
}

static void put_words(struct buffer *out, char *const *words) {
  put_number(out, 0, 4);
  size_t mark = buffered(out);
  for (; *words; words++) put(out, *words, strlen(*words) + 1);
  end_frame(out, mark);  // fills in the length, as it does for a frame
}

void put_hello(struct buffer *out, char **argv, char **env) {
  size_t mark = begin_frame(out, HELLO);
  put_number(out, PROTOCOL_VERSION, 4);

  size_t before = buffered(out);
  put_words(out, argv);
  put_words(out, env);
  if (buffered(out) - before > MAX_REQUEST) {
    fail("the arguments and environment are over the limit of 8 MiB; pass some in a file");
  }

  char directory[PATH_MAX];
  put_string(out, getcwd(directory, sizeof directory) ? directory : "");
  put_identity(out, identify("."));
  mode_t mask = umask(0);
  umask(mask);
  put_number(out, mask, 4);
  put_number(out, ignored_signals(), 4);
  put_streams(out);
  put_window(out);
  put_parent_name(out);
  put_inherited_pipes(out);
  end_frame(out, mark);
}
