// Reads a START or DETACH frame from stdin, and prints each field as the supervisor decodes it.
#include <inttypes.h>

#include "supervisor.h"

static void print_words(const char *name, char **words) {
  printf("%s", name);
  for (; *words; words++) printf(" [%s]", *words);
  printf("\n");
}

static void print_bytes(const char *name, struct frame bytes) {
  printf("%s %.*s\n", name, (int)remaining(&bytes), bytes.at);
}

int main(void) {
  static struct buffer input;
  struct frame f;
  while (!next_frame(&input, &f)) {
    if (fill(&input, STDIN_FILENO, CHUNK) <= 0) fail("the frame is cut short");
  }
  struct launch launch = take_launch(&f);
  printf("lease %" PRIu64 "\nnice %d\n", launch.deadline_ms, launch.nice);
  printf("kill tree %d\nfree space %u\n", launch.kill_tree, launch.temporary_bytes);
  printf("memory %" PRIu64 " %s\n", launch.memory_bytes, launch.cgroup);
  print_words("argv", launch.program.argv);
  print_words("environment", launch.program.env);
  printf("shell %s\numask %o\n", launch.program.shell, launch.umask);
  printf("ignored signals %u\n", launch.ignored_signals);
  printf("streams %d %d %d\n", launch.streams[0], launch.streams[1], launch.streams[2]);
  printf("window %d %d\n", launch.window.ws_row, launch.window.ws_col);
  printf("directory %s\n", launch.directory);
  print_words("inputs", launch.inputs);
  for (uint64_t count = take_number(&launch.checks, 4); count > 0; count--) {
    printf("check %s", take_word(&launch.checks));
    for (int part = 0; part < 3; part++) printf(" %" PRIu64, take_number(&launch.checks, 8));
    printf("\n");
  }
  if (f.type != DETACH) return 0;
  struct detached *detached = &launch.detached;
  printf("time limit %" PRIu64 "\n", detached->limit_ms);
  printf("output %s %s %d\n", detached->files[1], detached->files[2], detached->open_mode);
  print_bytes("host file", detached->host_file);
  print_bytes("script", detached->script);
}
