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

// The name may have a target before it and a version after it, as aarch64-linux-gnu-gcc-12 has.
static bool is_compiler(const char *name) {
  static const char *const COMPILERS[] = {
      "cc",        "c++",      "gcc",   "g++",       "gcc-posix", "g++-posix",     "gcc-win32",
      "g++-win32", "gfortran", "gccgo", "gdc",       "gm2",       "clang",         "clang++",
      "clang-cl",  "flang",    "icx",   "flang-new", "icpx",      "ifx",           "emcc",
      "em++",      "nvcc",     "hipcc", "rustc",     "ccache",    "clippy-driver", NULL};
  for (const char *part = name; *part; part += strcspn(part, "-"), part += *part == '-') {
    for (const char *const *compiler = COMPILERS; *compiler; compiler++) {
      if (strncmp(part, *compiler, strlen(*compiler)) != 0) continue;
      const char *version = part + strlen(*compiler);
      if (version[strspn(version, "-0123456789.")] == '\0') return true;
    }
  }
  return false;
}

// A build folder that names jsh as its compiler launcher must build without a daemon too.
void exec_if_compiler(char **argv) {
  char **command = plain_command(argv);
  if (command && is_compiler(basename(*command)))
    exec_program(&(struct program){command, environ, ""});
}
