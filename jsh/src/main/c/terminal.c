// The caller's terminal, for a job that has one of its own.
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "launcher.h"

static struct termios cooked;
static bool raw;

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
