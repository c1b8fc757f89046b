// What to execute. The launcher does it in place and a supervisor does it for a job, both alike.
#pragma once

#include "frame.h"

struct program {
  char **argv, **env;
  char *
      shell;  // runs argv[0] if that is a readable file but no program; "" for none, "-n" to refuse
};

struct program take_program(struct frame *f);
void free_program(struct program *p);

// Ends with status 126 or 127, as a shell does, if the program cannot be executed.
// It allocates nothing, so it may follow vfork.
__attribute__((noreturn)) void exec_program(const struct program *p);
