// A detached job has files for its output, and may bring its script along.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spawn.h"

// High, so that a script's own redirections leave it alone. Detachment.java has the word too.
enum { SCRIPT_FD = 231 };
static const char SCRIPT_WORD[] = "/proc/self/fd/231";

struct detachment take_detachment(struct frame *f) {
  struct detachment detachment = {.record = take_string(f)};
  detachment.limit_ms = take_number(f, 8);
  detachment.files[STDOUT_FILENO] = take_string(f);
  detachment.files[STDERR_FILENO] = take_string(f);
  detachment.opening = take_number(f, 1);
  detachment.script = *f;
  return detachment;
}

void free_detachment(struct detachment *detachment) {
  free(detachment->record);
  free(detachment->files[STDOUT_FILENO]);
  free(detachment->files[STDERR_FILENO]);
}

// A FIFO that nobody reads must not keep the supervisor waiting.
int open_output(const struct detachment *detachment, int fd) {
  if (!detachment->files[fd]) return -1;
  int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  int file =
      open(detachment->files[fd], flags | (detachment->opening == TRUNCATE ? O_TRUNC : 0), 0666);
  if (file < 0 && detachment->opening == APPEND_OR_DISCARD) file = open("/dev/null", flags, 0);
  if (file >= 0) fcntl(file, F_SETFL, O_APPEND);
  return file;
}

// It lives in memory, so there is no file to guard or clear away. The path holds our own id, so
// that it still leads there from the script's children.
bool provide_script(const struct detachment *detachment, char **argv) {
  static char path[40];
  struct frame script = detachment->script;
  if (remaining(&script) == 0) return true;
  int fd = memfd_create("script", MFD_CLOEXEC);
  for (ssize_t count; remaining(&script) > 0; script.at += count) {
    if (fd < 0 || (count = write(fd, script.at, remaining(&script))) < 0) return false;
  }
  // A file that is open for writing cannot be executed.
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int readable = open(path, O_RDONLY | O_CLOEXEC);
  if (readable < 0 || close(fd) < 0 || dup2(readable, SCRIPT_FD) < 0) return false;
  snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), SCRIPT_FD);
  while (*argv && strcmp(*argv, SCRIPT_WORD) != 0) argv++;
  if (*argv) *argv = path;
  return true;
}
