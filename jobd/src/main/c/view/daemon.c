// The connection to this host's daemon, which carries descriptors as well as frames.
#include <stddef.h>
#include <sys/un.h>

#include "view.h"

static int daemon_fd = -1;
struct buffer to_daemon;

union control {
  struct cmsghdr header;
  char space[CMSG_SPACE(FD_COUNT * sizeof(int))];
};

void connect_daemon(const char *address) {
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  int length = snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "%.100s", address);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(fd, (struct sockaddr *)&name, offsetof(struct sockaddr_un, sun_path) + 1 + length) <
      0)
    fail("cannot reach jobd: %m");
  daemon_fd = fd;
}

// Without descriptors it uses write, since sendmsg is among the calls that this process filters.
void send_frames(const int *fds, int count) {
  if (count > 0) {
    union control control = {.header = {CMSG_LEN(count * sizeof *fds), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), fds, count * sizeof *fds);
    struct iovec data = {to_daemon.data + to_daemon.start++, 1};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(count * sizeof *fds)};
    if (sendmsg(daemon_fd, &message, MSG_NOSIGNAL) != 1) _exit(1);
  }
  while (buffered(&to_daemon) > 0) {
    if (drain(&to_daemon, daemon_fd) < 0) _exit(1);
  }
}

struct frame receive_frame(int namespaces[2]) {
  static struct buffer input;
  struct frame f;
  while (!next_frame(&input, &f)) {
    union control control;
    struct iovec data = {reserve(&input, CHUNK), CHUNK};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t count = recvmsg(daemon_fd, &message, MSG_CMSG_CLOEXEC);
    if (count <= 0) _exit(1);
    input.end += count;
    if (message.msg_controllen >= CMSG_LEN(2 * sizeof(int)))
      memcpy(namespaces, CMSG_DATA(&control.header), 2 * sizeof(int));
  }
  return f;
}
