// The caller's stdin, stdout, stderr and terminal.
#include <sys/ioctl.h>
#include <termios.h>

#include "launcher.h"

const char *stream_error;
static struct termios cooked;
static bool raw;

void print_error(const char *message) {
  const char *name = program_invocation_short_name;
  dprintf(STDERR_FILENO, "%s: %s\n", strcmp(name, "jobctl") == 0 ? name : "jsh", message);
}

void stream_failed(const char *action) {
  static char message[200];
  snprintf(message, sizeof message, "cannot %s: %m", action);
  print_error(stream_error = message);
}

int above_stdio(int fd) {
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(fd);
  return moved;
}

bool set_raw(bool on) {
  bool was = raw;
  if (on && !raw && tcgetattr(STDIN_FILENO, &cooked) == 0) {
    struct termios mode = cooked;
    cfmakeraw(&mode);
    raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &mode) == 0;
  } else if (!on && raw) {
    tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
    raw = false;
  }
  return was;
}

void put_window(struct buffer *out) {
  struct winsize size = {0};
  for (int fd = 0; fd < 3 && ioctl(fd, TIOCGWINSZ, &size) < 0;) fd++;
  put_number(out, size.ws_row, 4);
  put_number(out, size.ws_col, 4);
}
