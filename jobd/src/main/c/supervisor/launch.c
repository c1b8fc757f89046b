// Decodes START and DETACH.
#include "supervisor.h"

struct winsize take_window(struct frame *f) {
  struct winsize window = {.ws_row = take_number(f, 4)};
  window.ws_col = take_number(f, 4);
  return window;
}

struct launch take_launch(struct frame *f) {
  struct launch launch = {0};
  launch.deadline_ms = take_number(f, 8);
  launch.nice = take_number(f, 1);
  launch.kill_tree = take_number(f, 1);
  launch.temporary_bytes = take_number(f, 4);
  take_bytes(f);  // the user, which only the monitor needs
  launch.memory_bytes = take_number(f, 8);
  launch.cgroup = take_string(f);
  launch.program = take_program(f);
  launch.umask = take_number(f, 4);
  launch.ignored_signals = take_number(f, 4);
  for (int fd = 0; fd < 3; fd++) launch.streams[fd] = take_number(f, 1);
  launch.window = take_window(f);
  launch.directory = take_string(f);
  launch.inputs = take_words(f);
  launch.checks = *f;
  for (uint64_t count = take_number(f, 4); count > 0; count--) {
    take_word(f);
    for (int part = 0; part < 3; part++) take_number(f, 8);
  }
  if (f->type != DETACH) return launch;
  take_bytes(f);  // unused: the record's path comes in RECORD
  launch.detached.limit_ms = take_number(f, 8);
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
    launch.detached.files[fd] = take_string(f);
  launch.detached.open_mode = take_number(f, 1);
  launch.detached.host_file = take_bytes(f);
  launch.detached.script = *f;
  return launch;
}

void free_launch(struct launch *launch) {
  free_program(&launch->program);
  free(launch->cgroup);
  free(launch->directory);
  free(launch->inputs);
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) free(launch->detached.files[fd]);
}
