// The caller's end of a shipped job: runs the preprocessor, and stores the files that come back.
#include <sys/mman.h>

#include "launcher.h"

static pid_t capture_pid;
static int captured[3];  // memory files with that program's stdout and stderr

static struct temporary {
  struct temporary *next;
  char *name, *path;
} * temporaries;

static void put_captured(struct buffer *out, bool stale, bool succeeded_silently) {
  size_t mark = begin_frame(out, CAPTURED);
  put_number(out, stale, 1);
  put_number(out, succeeded_silently, 1);
  put_number(out, succeeded_silently ? captured[STDOUT_FILENO] : 0, 4);
  end_frame(out, mark);
}

void start_capture(struct buffer *out, struct frame *f) {
  struct program program = take_program(f);
  bool stale = !stamps_match(AT_FDCWD, f);
  if (captured[STDOUT_FILENO] > 0) close(captured[STDOUT_FILENO]);
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
    captured[fd] = above_stdio(memfd_create("jsh", MFD_CLOEXEC));
  if (stale || captured[STDOUT_FILENO] < 0 || captured[STDERR_FILENO] < 0 ||
      (capture_pid = fork()) < 0) {
    capture_pid = 0;
    put_captured(out, stale, false);
  } else if (capture_pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) dup2(captured[fd], fd);
    restore_signals();
    exec_program(&program);
  }
  free_program(&program);
}

void reap_capture(struct buffer *out, bool wait) {
  int status;
  if (!capture_pid || waitpid(capture_pid, &status, wait ? 0 : WNOHANG) <= 0) return;
  capture_pid = 0;
  put_captured(out, false, status == 0 && lseek(captured[STDERR_FILENO], 0, SEEK_END) == 0);
}

// The temporary file lies beside its destination, so that a rename can put it in place.
void open_temporary(struct frame *f) {
  static unsigned serial;
  struct temporary *temporary = calloc(1, sizeof *temporary);
  if (!temporary) fail("out of memory");
  char *path = temporary->path = take_string(f), *slash = strrchr(path, '/');
  mode_t mode = take_number(f, 4);
  struct stat file;
  if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
    fail("cannot replace %s: it is not a plain file; name another", path);
  if (take_number(f, 1)) make_parents(AT_FDCWD, path);
  int fd;
  do {
    if (asprintf(&temporary->name, "%.*s.jsh-%d-%u", slash ? (int)(slash + 1 - path) : 0, path,
                 getpid(), serial++) < 0)
      fail("out of memory");
    fd = open(temporary->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  } while (fd < 0 && errno == EEXIST);
  if (fd < 0) fail("cannot write %s: %m; name another file", path);
  temporary->next = temporaries;
  temporaries = temporary;
  set_output_file(fd);
}

void commit_files(bool keep) {
  if (temporaries && !set_output_file(-1) && keep)
    fail("the job's files were not written whole, so none was kept");
  while (temporaries) {
    if (keep && rename(temporaries->name, temporaries->path) < 0)
      fail("cannot replace %s: %m; name another file", temporaries->path);
    if (!keep) unlink(temporaries->name);
    temporaries = temporaries->next;
  }
}
