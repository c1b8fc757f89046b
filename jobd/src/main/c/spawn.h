// jobd-spawn's parts, and the frames between a supervisor and the JVM (docs/protocol.md).
#pragma once

#include <limits.h>
#include <sys/ioctl.h>

#include "frame.h"
#include "program.h"

enum to_job {
  START = 1,
  INPUT,
  SIGNAL,
  CLOSE_OUTPUT,
  CREDIT,
  KILL,
  RENEW,
  RESIZE,
  LOOK,
  DETACH,
  TERMINATE,
  EVICT,
  LOWER,
  STAGE,
  PUT,
  GO
};
enum from_job {
  OUTPUT = 1,
  INPUT_TAKEN,
  ENDED,
  NOT_STARTED,
  READY,
  SIGHT,
  BEGUN,
  STORED,
  FILE_FOLLOWS
};

// What a job has on one of its first three descriptors.
enum plumbing {
  CLOSED,
  DEV_NULL,
  PIPE,
  SAME_AS_STDOUT,
  SCREEN,    // output only: a terminal in all but its line discipline, so that compilers use colour
  TERMINAL,  // stdin only: the job's controlling terminal, which is then its stdout and stderr too
  OUTPUT_FILE,  // of a detached job
};

enum { MAX_GROUPS = 4096 };

struct account {
  bool other;  // than our own, so that the rest of this applies
  uid_t uid;
  gid_t gid, groups[MAX_GROUPS];
  int group_count;
  char home[PATH_MAX];
};

// What only a detached job has.
struct detachment {
  char *record;  // NULL for an attached job
  uint64_t limit_ms;
  char *files[3];
  enum { TRUNCATE, APPEND, APPEND_OR_DISCARD } opening;
  struct frame host_file, script;
};

struct launch {
  char *user;
  uint64_t deadline_ms;  // of the lease, on CLOCK_MONOTONIC
  struct program program;
  char *directory;
  mode_t umask;
  uint32_t ignored_signals;
  enum plumbing streams[3];
  struct winsize window;
  int nice;
  bool wholly;  // even processes that call setsid end with it

  uint32_t temporary_bytes;  // that must be free in its TMPDIR
  char **inputs;             // to revalidate
  struct frame checks;       // each a path, and the identity that it must have
  struct detachment detachment;
};

// A job that has been started. Descriptors that it does not have are -1.
struct child {
  pid_t pid;  // also its process group
  bool has_terminal;
  int fds[3];       // our ends of its pipes
  int stdin_gauge;  // a copy of its own end of stdin, to see how much it left unread
};

// Why a job did not start.
enum obstacle { NO_OBSTACLE = -1, DIRECTORY, RESOURCES, LEASE, USER, FILES, TOOLS };

// Memory in which a child of this process can leave word for it.
void *shared_page(void);
// Tells jobd-spawn not to wait for this supervisor, which goes on without it.
void stay_behind(void);

// account.c
void serve_everyone(const char *service_user, const char *min_uid, struct account *service);
// Returns NULL, or why no job may run as that user. Without --system, every job is our own.
const char *find_account(const char *name, struct account *account);
bool become_account(const struct account *account);
// Returns whether jobs may run as the user with this id.
bool find_owner(uid_t uid, struct account *account);
// Has only that account's rights from now on, until this is called with NULL.
void act_as(const struct account *account);
// Opens one of the JVM's own files, with no more rights than the JVM has.
int open_as_service(const char *path, int flags);

// child.c
struct launch take_launch(struct frame *f);
void free_launch(struct launch *launch);
// Puts NOT_STARTED in the buffer if nothing ran.
void start_child(const struct launch *launch, struct child *child, struct buffer *out);
void put_not_started(struct buffer *out, enum obstacle obstacle, const char *reason);

struct winsize take_window(struct frame *f);

// detach.c: the last two are for the job's process, once it is its user's.
struct detachment take_detachment(struct frame *f);
void free_detachment(struct detachment *detachment);
int open_output(const struct detachment *detachment, int fd);
bool provide_files(const struct detachment *detachment, const struct program *program);

// record.c: the file in which a detached job's fate outlives the JVM. See Runs.java.
bool open_record(const char *path);  // and notes that the job has begun
void close_record(const void *last_frame, size_t size);
void read_orders(struct buffer *orders);

// scratch.c: STAGE, PUT and GO come before the START of a shipped job.
void stage(struct frame *f);
void store_piece(struct frame *f);
void finish_staging(struct frame *f);
bool has_scratch(void);
// Points the launch at the directory, if there is one. Puts NOT_STARTED if it must not start.
bool enter_scratch(struct launch *launch, struct buffer *out);
// Announces the next file to send back, if any, and opens it unless there is nothing to send.
bool put_next_file(struct buffer *out, int *fd, int64_t *size);
void drop_scratch(void);
// Removes, in a child, those of supervisors that were killed.
void sweep_scratch(void);

// look.c: answers LOOK.
void put_sight(struct buffer *out, struct frame *f);

// session.c: kills every process of a session but the caller, and waits for them to go. If
// `wholly`, so it does with all that descend from the caller, which must be a subreaper.
void end_session(pid_t session, bool wholly);
void lower_session(void);

// supervisor.c: runs the jobs that the JVM sends over this socket, one after another.
__attribute__((noreturn)) void supervise(int socket);
