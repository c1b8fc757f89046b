// Reads stdin for the job. A peek consumes nothing, so the next command gets what the job left.
#include "launcher.h"

static uint64_t consumed;  // how many bytes of stdin the launcher has consumed

// A pipe's pages may be only half full, so one of the usual size can block its writer before it
// holds a whole chunk.
static void enlarge_pipe(int fd) {
  if (fcntl(fd, F_GETPIPE_SZ) < 4 * CHUNK) fcntl(fd, F_SETPIPE_SZ, 4 * CHUNK);
}

static ssize_t peek_pipe(void *into, size_t skip) {
  static int copy[2];
  if (!copy[1]) {
    if (pipe2(copy, O_CLOEXEC) < 0) return -1;
    for (int end = 0; end < 2; end++) copy[end] = above_stdio(copy[end]);
  }
  if (skip > CHUNK / 4) enlarge_pipe(STDIN_FILENO), enlarge_pipe(copy[1]);
  ssize_t count = tee(STDIN_FILENO, copy[1], CHUNK, SPLICE_F_NONBLOCK);
  return count > 0 ? read(copy[0], into, count) : count;
}

// A pipe or a socket can only be peeked at from its start. What lies past `skip` bytes is there
// once more has been written, or the writer has closed it.
static ssize_t peek_input(unsigned char *into, size_t skip) {
  struct stat file;
  if (fstat(STDIN_FILENO, &file) < 0) return -1;
  if (!S_ISFIFO(file.st_mode) && !S_ISSOCK(file.st_mode))
    return pread(STDIN_FILENO, into, CHUNK, lseek(STDIN_FILENO, 0, SEEK_CUR) + skip);
  bool closed = skip > 0 && poll(&(struct pollfd){STDIN_FILENO, POLLRDHUP, 0}, 1, 0) == 1;
  ssize_t count = S_ISFIFO(file.st_mode) ? peek_pipe(into, skip)
                                         : recv(STDIN_FILENO, into, CHUNK, MSG_PEEK | MSG_DONTWAIT);
  if (count <= 0) return count;
  if ((size_t)count <= skip) return closed ? 0 : (errno = EAGAIN, -1);
  memmove(into, into + skip, count - skip);
  return count - skip;
}

// Another process may take a typed line between the poll and the read, which must then not block.
// O_NONBLOCK would affect all who share stdin, so the terminal is opened anew.
static ssize_t read_terminal(void *into) {
  static int reopened;
  if (!reopened)
    reopened = above_stdio(open("/proc/self/fd/0", O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  pid_t foreground = tcgetpgrp(STDIN_FILENO);
  if (foreground < 0 || foreground == getpgrp())
    return read(reopened > 0 ? reopened : STDIN_FILENO, into, CHUNK);
  errno = EAGAIN;
  return -1;
}

bool put_input(struct buffer *out, bool peek, uint64_t offset) {
  static unsigned char chunk[CHUNK];
  ssize_t count = peek ? peek_input(chunk, offset > consumed ? offset - consumed : 0)
                  : isatty(STDIN_FILENO) ? read_terminal(chunk)
                                         : read(STDIN_FILENO, chunk, CHUNK);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  // A stdin that is not for reading (nohup leaves one) is merely empty.
  if (count < 0 && errno != EBADF && errno != EISDIR) stream_failed("read stdin");
  if (count < 0) count = 0;
  if (!peek) consumed += count;
  size_t mark = begin_frame(out, INPUT);
  put(out, chunk, count);
  end_frame(out, mark);
  return true;
}

void seek_input(uint64_t total) {
  if (lseek(STDIN_FILENO, total - consumed, SEEK_CUR) >= 0) consumed = total;
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  while (consumed < total && poll(&input, 1, 0) == 1) {
    static unsigned char discarded[CHUNK];
    ssize_t count =
        read(STDIN_FILENO, discarded, total - consumed < CHUNK ? total - consumed : CHUNK);
    if (count <= 0) break;
    consumed += count;
  }
  if (consumed < total) consumed = total;  // another reader of the same pipe was quicker
}
