// Writes what the daemon sends. A signal interrupts any write that blocks.
#include "launcher.h"

enum { FILE_STREAM = 3 };

static int fds[] = {-1, STDOUT_FILENO, STDERR_FILENO, -1};
static const char *const ACTIONS[] = {NULL, "write stdout", "write stderr", "write the file"};

static bool file_failed;

bool set_output_file(int fd) {
  // A file server may report a full disk only now.
  file_failed |= fds[FILE_STREAM] >= 0 && close(fds[FILE_STREAM]) < 0;
  fds[FILE_STREAM] = above_stdio(fd);
  return !file_failed;
}

void open_output(struct frame *f) {
  char *path = take_string(f);
  fds[FILE_STREAM] = above_stdio(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (fds[FILE_STREAM] < 0) fail("cannot write %s: %m; name another file", path);
  free(path);
}

bool has_output_failed(void) { return fds[STDOUT_FILENO] < 0 || fds[STDERR_FILENO] < 0; }

// Returns false if the daemon hangs up, as it does when the job has died by a forwarded signal.
static bool await_writable(int fd) {
  struct pollfd watched[] = {{fd, POLLOUT, 0}, {fatal_signal ? daemon_fd : -1, POLLRDHUP, 0}};
  return ppoll(watched, 2, NULL, original_mask()) <= 0 || watched[0].revents;
}

bool write_output(int stream, struct frame *data) {
  if (fds[stream] < 0) data->at = data->end;
  if (remaining(data) == 0) return true;
  if (fatal_signal && !await_writable(fds[stream])) return false;
  size_t most = fatal_signal && remaining(data) > PIPE_BUF ? PIPE_BUF : remaining(data);
  allow_signals(true);
  errno = EINTR;
  ssize_t count = signal_pending() ? -1 : write(fds[stream], data->at, most);
  allow_signals(false);
  if (count < 0 && errno == EAGAIN) return await_writable(fds[stream]);
  if (count >= 0) {
    data->at += count;
  } else if (errno != EINTR) {
    if (errno != EPIPE) stream_failed(ACTIONS[stream]);
    fds[stream] = -1;
    file_failed |= stream == FILE_STREAM;
    if (stream != FILE_STREAM) send_byte(OUTPUT_FAILED, stream);
  }
  return true;
}
