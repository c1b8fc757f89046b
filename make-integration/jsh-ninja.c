// A library that jmake preloads into Ninja, which has no setting for its shell. It hands each of
// Ninja's commands to jsh-ninja. In any other program, such as a CMake above Ninja, it does
// nothing.
#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_ninja(void) { return strstr(program_invocation_short_name, "ninja") != NULL; }

static bool is_shell_line(const char *path, char *const argv[]) {
  return strcmp(path, "/bin/sh") == 0 && argv[1] && strcmp(argv[1], "-c") == 0 && argv[2] &&
         !argv[3];
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[], char *const env[]) {
  __typeof__(posix_spawn) *spawn = dlsym(RTLD_NEXT, "posix_spawn");
  Dl_info self;
  short flags;
  if (!is_ninja() || !is_shell_line(path, argv) || !attributes ||
      posix_spawnattr_getflags(attributes, &flags) != 0 || !dladdr(is_ninja, &self))
    return spawn(pid, path, actions, attributes, argv, env);

  // jsh-ninja lies beside this library. Only a command of the console pool stays in Ninja's group.
  char launcher[PATH_MAX];
  snprintf(launcher, sizeof launcher, "%.*s", (int)(strlen(self.dli_fname) - strlen(".so")),
           self.dli_fname);
  char *pool = flags & POSIX_SPAWN_SETPGROUP ? "other" : "console";
  return spawn(pid, launcher, actions, attributes, (char *[]){launcher, pool, argv[2], NULL}, env);
}

// Ninja sees -j$JSH_NINJA_JOBS before its own options, so that a -j among those still wins. A
// static Ninja loads no library, and so keeps the number that suits this host alone.
int getopt_long(int argc, char *const argv[], const char *letters, const struct option *options,
                int *index) {
  static bool is_first = true;
  char *jobs = is_first && is_ninja() ? getenv("JSH_NINJA_JOBS") : NULL;
  is_first = false;
  if (jobs) return optarg = jobs, 'j';
  __typeof__(getopt_long) *next = dlsym(RTLD_NEXT, "getopt_long");
  return next(argc, argv, letters, options, index);
}
