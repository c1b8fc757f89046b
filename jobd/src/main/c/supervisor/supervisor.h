// The supervisor runs as the job's user. Each file calls only those listed before it, and record.c
// and session.c.
#pragma once

#include <sys/ioctl.h>

#include "directory.h"
#include "root.h"

// What a job has on one of its first three descriptors.
enum stream_kind {
  CLOSED,
  DEV_NULL,
  PIPE,
  SAME_AS_STDOUT,
  RAW_TERMINAL,  // output only: passes bytes unchanged, but makes compilers use colour
  TERMINAL,      // stdin only: the job's controlling terminal, and so its stdout and stderr too
  OUTPUT_FILE,   // of a detached job
};
enum open_mode { TRUNCATE, APPEND, APPEND_OR_DISCARD };

// The fields that DETACH has beyond those of START.
struct detached {
  uint64_t limit_ms;
  char *files[3];
  enum open_mode open_mode;
  struct frame host_file, script;
};

// The fields of START.
struct launch {
  uint64_t deadline_ms;  // of the lease
  int nice;
  bool kill_tree;            // even processes that call setsid end with the job
  uint32_t temporary_bytes;  // that must be free in the job's TMPDIR
  uint64_t memory_bytes;     // the job's limit, or 0
  char *cgroup;              // in which to make a control group for that limit, or empty
  struct program program;
  mode_t umask;
  uint32_t ignored_signals;
  enum stream_kind streams[3];
  struct winsize window;
  char *directory;
  char **inputs;        // paths to revalidate
  struct frame checks;  // a list of paths, each with the identity that it must have
  struct detached detached;
};

// A job that has been started. Descriptors that it does not have are -1.
struct child {
  pid_t pid;  // also its process group
  bool has_terminal;
  int fds[3];      // the supervisor's ends of its pipes
  int stdin_copy;  // the job's end of stdin, which shows how much the job left unread
};

// launch.c
struct winsize take_window(struct frame *f);
struct launch take_launch(struct frame *f);
void free_launch(struct launch *launch);

// detached.c, for the job's own process before it executes the command
int open_output(const struct detached *detached, int fd);
bool provide_files(const struct detached *detached, const struct program *program);

// memory.c. A job joins the control group that was made for it, if any.
uint64_t memory_of_descendants(void);
bool make_cgroup(const char *parent, uint64_t bytes);
bool join_cgroup(void);
bool cgroup_has_killed(void);
void remove_cgroup(void);

// start.c: puts NOT_STARTED in the buffer if nothing ran.
void start_child(const struct launch *launch, struct child *child, struct buffer *out);

// probe.c
void put_probed(struct buffer *out, struct frame *f);

// scratch.c. STAGE, PUT and GO come before the START of a shipped job.
void make_scratch(const char *pattern, struct frame *f);
void store_piece(struct frame *f);
void finish_staging(struct frame *f);
bool has_scratch(void);
// Points the launch at the scratch directory, if any. Puts NOT_STARTED if the job must not start.
bool enter_scratch(struct launch *launch, struct buffer *out);
// Announces the next file to send back, if any, and opens it unless there is nothing to send.
bool put_next_file(struct buffer *out, bool same_device_only, int *fd, int64_t *size);
void remove_scratch(void);
