// Runs the command of a plain `jsh` where there is no daemon to ask.
#include "launcher.h"

// Returns the command of `jsh [-t TYPE] PROGRAM ARGUMENT...`, and NULL for any other call.
static char **plain_command(char **argv) {
  if (strcmp(basename(*argv++), "jsh") != 0) return NULL;
  if (argv[0] && argv[1] && strcmp(argv[0], "-t") == 0) argv += 2;
  return argv[0] && argv[1] && !strchr("-+", *argv[0]) ? argv : NULL;
}

// A call that reaches for the daemon's socket instead makes the whole job leave its view.
void exec_if_in_view(char **argv) {
  char **command = getenv("JOBD_VIEW") ? plain_command(argv) : NULL;
  if (command) exec_program(&(struct program){command, environ, ""});
}
