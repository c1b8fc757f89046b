// Opens a detached job's output files, and provides the script and host file that came with it.
#include <sys/mman.h>

#include "supervisor.h"

// High, so that a script's own redirections leave them alone. DetachedOptions.java has them too.
enum { SCRIPT_FD = 231, HOST_FILE_FD = 232 };
enum { MEMFD_EXEC = 0x10 };  // MFD_EXEC, which older headers lack

// A FIFO that nobody reads must not keep the supervisor waiting.
int open_output(const struct detached *detached, int fd) {
  if (!detached->files[fd]) return -1;
  revalidate_path(detached->files[fd]);
  int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  int file =
      open(detached->files[fd], flags | (detached->open_mode == TRUNCATE ? O_TRUNC : 0), 0666);
  if (file < 0 && detached->open_mode == APPEND_OR_DISCARD) file = open("/dev/null", flags, 0);
  if (file >= 0) fcntl(file, F_SETFL, O_APPEND);
  return file;
}

// The content goes in a memory file, so there is nothing on disk to protect or remove. A word that
// ends in its path gets the job's pid in place of "self", so that the job's children can use it.
static bool provide_file(struct frame content, int number, char **words, char (*copies)[80],
                         int count) {
  char path[40];
  if (remaining(&content) == 0) return true;
  // The sysctl vm.memfd_noexec needs the flag, and Linux before 6.3 refuses it.
  int fd = memfd_create("jobd", MFD_CLOEXEC | MEMFD_EXEC);
  if (fd < 0) fd = memfd_create("jobd", MFD_CLOEXEC);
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
    snprintf(copies[--count], sizeof *copies, "%.*s/proc/%d/fd/%d", (int)(found - *words), *words,
             getpid(), number);
    *words = copies[count];
  }
  return true;
}

bool provide_files(const struct detached *detached, const struct program *program) {
  static char word[1][80], variables[4][80];
  return provide_file(detached->script, SCRIPT_FD, program->argv, word, 1) &&
         provide_file(detached->host_file, HOST_FILE_FD, program->env, variables, 4);
}
