// Strings and commands in frames, and how the launcher and the supervisor execute a command.
#pragma once

#include "frame.h"

struct program {
  char **argv, **env;
  // Runs argv[0] if that is a readable file but not executable. "" for no shell, "-n" to refuse.
  char *shell;
};

char *take_string(struct frame *f);  // the caller frees the copy
// Takes a field of NUL-terminated words. The caller frees the array; the words stay in the frame.
char **take_words(struct frame *f);
const char *take_word(struct frame *f);  // a field of exactly one word
struct program take_program(struct frame *f);
void free_program(struct program *p);

// Exits with status 126 or 127, as a shell does, if the program cannot be executed.
// It allocates nothing, so it may follow vfork.
__attribute__((noreturn)) void exec_program(const struct program *p);

// Whether a launcher takes this signal as its caller's wish to end the job.
static inline bool is_fatal_signal(int number) {
  return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}
