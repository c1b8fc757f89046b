#include "program.h"

char *take_string(struct frame *f) {
  struct frame bytes = take_bytes(f);
  char *copy = strndup((const char *)bytes.at, remaining(&bytes));
  if (!copy) fail("out of memory");
  return copy;
}

static struct frame take_terminated(struct frame *f, bool may_be_empty) {
  struct frame words = take_bytes(f);
  if (remaining(&words) > 0 ? words.end[-1] != '\0' : !may_be_empty)
    fail("jobd sent a word with no end; restart jobd");
  return words;
}

const char *take_word(struct frame *f) { return (const char *)take_terminated(f, false).at; }

char **take_words(struct frame *f) {
  struct frame field = take_terminated(f, true);
  char *first = (char *)field.at, *end = (char *)field.end;
  size_t count = 0;
  for (char *word = first; word < end; word += strlen(word) + 1) count++;
  char **words = calloc(count + 1, sizeof *words), **next = words;
  if (!words) fail("out of memory");
  for (char *word = first; word < end; word += strlen(word) + 1) *next++ = word;
  return words;
}

struct program take_program(struct frame *f) {
  struct program p;
  p.argv = take_words(f);
  p.env = take_words(f);
  p.shell = take_string(f);
  if (!p.argv[0]) fail("jobd sent an empty command; restart jobd");

  // One spare place before argv[0], for the shell.
  size_t count = 0;
  while (p.argv[count]) count++;
  char **spaced = realloc(p.argv, (count + 2) * sizeof *spaced);
  if (!spaced) fail("out of memory");
  p.argv = memmove(spaced + 1, spaced, (count + 1) * sizeof *spaced);
  return p;
}

void free_program(struct program *p) {
  free(p->argv - 1);
  free(p->env);
  free(p->shell);
}

static bool is_script(const char *path) {
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (fd < 0) return false;
  struct stat file;
  char magic[4] = "";
  bool script = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && read(fd, magic, 4) >= 0 &&
                memcmp(magic, "\177ELF", 4) != 0;
  close(fd);
  return script;
}

__attribute__((noreturn)) static void exit_with(int status, const char *name, const char *reason) {
  char line[1200];
  (void)!write(STDERR_FILENO, line,
               snprintf(line, sizeof line, "jsh: %.1000s: %s\n", name, reason));
  _exit(status);
}

void exec_program(const struct program *p) {
  char **argv = p->argv;
  environ = p->env;  // so that execvp searches the program's own PATH
  execvp(argv[0], argv);
  int error = errno;
  bool searched = !strchr(argv[0], '/');
  if (*p->shell && (error == EACCES || (error == ENOENT && searched)) && is_script(argv[0])) {
    if (strcmp(p->shell, "-n") == 0)
      exit_with(255, argv[0],
                "-n before a script could mean \"do not run\"; for no stdin use </dev/null");
    *--argv = p->shell;
    execvp(argv[0], argv);
    error = errno;
  }
  exit_with(error == ENOENT || error == ENOTDIR ? 127 : 126, argv[0],
            error != ENOENT                                      ? strerror(error)
            : strchr(argv[0], '/') && access(argv[0], F_OK) == 0 ? "its interpreter was not found"
                                                                 : "not found");
}
