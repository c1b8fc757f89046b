// The caller's end of a shipped job: the program that makes its input, and the files that come
// back.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "directory.h"
#include "launcher.h"
#include "program.h"

static pid_t capturing;
static int captured[3];

static struct draft {
  struct draft *next;
  char *name, *path;
} * drafts;

static void put_captured(struct buffer *out, bool stale, bool clean) {
  size_t mark = begin_frame(out, CAPTURED);
  put_number(out, stale, 1);
  put_number(out, clean, 1);
  put_number(out, clean ? captured[STDOUT_FILENO] : 0, 4);
  end_frame(out, mark);
}

void capture(struct buffer *out, struct frame *f) {
  struct program program = take_program(f);
  bool stale = !stamps_hold(AT_FDCWD, f);
  if (captured[STDOUT_FILENO] > 0) close(captured[STDOUT_FILENO]);
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
    captured[fd] = above_stdio(memfd_create("jsh", MFD_CLOEXEC));
  if (stale || captured[STDOUT_FILENO] < 0 || captured[STDERR_FILENO] < 0 ||
      (capturing = fork()) < 0) {
    capturing = 0;
    put_captured(out, stale, false);
  } else if (capturing == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) dup2(captured[fd], fd);
    release_signals();
    exec_program(&program);
  }
  free_program(&program);
}

void reap_capture(struct buffer *out, bool wait) {
  int status;
  if (!capturing || waitpid(capturing, &status, wait ? 0 : WNOHANG) <= 0) return;
  capturing = 0;
  put_captured(out, false, status == 0 && lseek(captured[STDERR_FILENO], 0, SEEK_END) == 0);
}

// It lies beside its file, so that a rename can put it in place.
void open_draft(struct frame *f) {
  static unsigned serial;
  struct draft *draft = calloc(1, sizeof *draft);
  if (!draft) fail("out of memory");
  char *path = draft->path = take_string(f), *slash = strrchr(path, '/');
  mode_t mode = take_number(f, 4);
  struct stat file;
  if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
    fail("cannot replace %s: it is not a plain file; name another", path);
  if (take_number(f, 1)) make_folders(AT_FDCWD, path);
  int fd;
  do {
    if (asprintf(&draft->name, "%.*s.jsh-%d-%u", slash ? (int)(slash + 1 - path) : 0, path,
                 getpid(), serial++) < 0)
      fail("out of memory");
    fd = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  } while (fd < 0 && errno == EEXIST);
  if (fd < 0) fail("cannot write %s: %s; name another file", path, strerror(errno));
  draft->next = drafts;
  drafts = draft;
  write_to(fd);
}

void conclude_drafts(bool keep) {
  if (drafts && !write_to(-1) && keep)
    fail("the job's files were not written whole, so none was kept");
  while (drafts) {
    if (keep && rename(drafts->name, drafts->path) < 0)
      fail("cannot replace %s: %s; name another file", drafts->path, strerror(errno));
    if (!keep) unlink(drafts->name);
    drafts = drafts->next;
  }
}
