// A detached job has files for its output, and may bring its script along.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "directory.h"
#include "spawn.h"

// High, so that a script's own redirections leave them alone. Detachment.java has them too.
enum { SCRIPT_FD = 231, HOST_FILE_FD = 232 };

struct detachment take_detachment(struct frame *f) {
  struct detachment detachment = {.record = take_string(f)};
  detachment.limit_ms = take_number(f, 8);
  detachment.files[STDOUT_FILENO] = take_string(f);
  detachment.files[STDERR_FILENO] = take_string(f);
  detachment.opening = take_number(f, 1);
  detachment.host_file = take_bytes(f);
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
  revalidate_path(detachment->files[fd]);
  int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  int file =
      open(detachment->files[fd], flags | (detachment->opening == TRUNCATE ? O_TRUNC : 0), 0666);
  if (file < 0 && detachment->opening == APPEND_OR_DISCARD) file = open("/dev/null", flags, 0);
  if (file >= 0) fcntl(file, F_SETFL, O_APPEND);
  return file;
}

// It lives in memory, so there is no file to guard or clear away. A word that ends in its path
// gets our own id in place of "self", so that it still leads there from the job's children.
static bool provide(struct frame content, int number, char **words, char (*room)[80], int count) {
  char path[40];
  if (remaining(&content) == 0) return true;
  int fd = memfd_create("jobd", MFD_CLOEXEC);
  for (ssize_t written; remaining(&content) > 0; content.at += written) {
    if (fd < 0 || (written = write(fd, content.at, remaining(&content))) < 0) return false;
  }
  // A file that is open for writing cannot be executed.
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int readable = open(path, O_RDONLY | O_CLOEXEC);
  if (readable < 0 || close(fd) < 0 || dup2(readable, number) < 0) return false;
  snprintf(path, sizeof path, "/proc/self/fd/%d", number);
  for (; *words && count > 0; words++) {
    const char *found = strstr(*words, path);
    if (!found || found[strlen(path)] || found - *words > 32) continue;
    snprintf(room[--count], sizeof *room, "%.*s/proc/%d/fd/%d", (int)(found - *words), *words,
             getpid(), number);
    *words = room[count];
  }
  return true;
}

bool provide_files(const struct detachment *detachment, const struct program *program) {
  static char word[1][80], variables[2][80];
  return provide(detachment->script, SCRIPT_FD, program->argv, word, 1) &&
         provide(detachment->host_file, HOST_FILE_FD, program->env, variables, 2);
}
