// Writes what the daemon sends, without ever becoming deaf to signals.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher.h"

enum { FILE_STREAM = 3 };

static int fds[] = {-1, STDOUT_FILENO, STDERR_FILENO, -1};
static const char *const ACTIONS[] = {NULL, "write stdout", "write stderr", "write the file"};

static bool file_failed;

bool write_to(int fd) {
  // A file server may report a full disk only now.
  file_failed |= fds[FILE_STREAM] >= 0 && close(fds[FILE_STREAM]) < 0;
  fds[FILE_STREAM] = above_stdio(fd);
  return !file_failed;
}

void open_output(struct frame *f) {
  char *path = take_string(f);
  fds[FILE_STREAM] = above_stdio(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (fds[FILE_STREAM] < 0) fail("cannot write %s: %s; name another file", path, strerror(errno));
  free(path);
}

// The daemon hangs up on us if the job has died by a signal while our reader is stalled.
static void await_room(int fd) {
  struct pollfd watched[] = {{fd, POLLOUT, 0}, {ending_signal ? daemon_fd : -1, POLLRDHUP, 0}};
  if (ppoll(watched, 2, NULL, original_mask()) > 0 && !watched[0].revents)
    leave(DIE, ending_signal);
}

void write_output(struct frame *f) {
  int stream = take_number(f, 1) % 4;
  while (remaining(f) > 0 && fds[stream] >= 0) {
    if (ending_signal) await_room(fds[stream]);
    size_t most = ending_signal && remaining(f) > PIPE_BUF ? PIPE_BUF : remaining(f);
    allow_signals(true);
    errno = EINTR;
    ssize_t count = signal_pending() ? -1 : write(fds[stream], f->at, most);
    allow_signals(false);
    if (count >= 0) {
      f->at += count;
    } else if (errno == EAGAIN) {
      await_room(fds[stream]);
    } else if (errno != EINTR) {
      if (errno != EPIPE) stream_failed(ACTIONS[stream]);
      fds[stream] = -1;
      file_failed |= stream == FILE_STREAM;
      if (stream != FILE_STREAM) send_byte(OUTPUT_FAILED, stream);
    }
    handle_signals();
  }
}
