// fuzz_frames SEED ROUNDS: feeds damaged DETACH frames, which hold all that START does, split at
// random, to the decoders of both C programs. Nothing is executed. Built with sanitizers, it passes
// if they stay silent.
#include <setjmp.h>

#include "supervisor.h"

static jmp_buf refused;

static void handle_failure(const char *message) {
  (void)message;
  longjmp(refused, 1);
}

static void put_words(struct buffer *b, char *const *words) {
  put_number(b, 0, 4);
  size_t mark = buffered(b);
  for (; *words; words++) put(b, *words, strlen(*words) + 1);
  end_frame(b, mark);
}

static void put_start(struct buffer *b) {
  size_t mark = begin_frame(b, DETACH);
  put_number(b, 1, 8);
  put_number(b, 0, 2);
  put_number(b, 0, 4);
  put_string(b, "ann");
  put_number(b, 1 << 30, 8);
  put_string(b, "/sys/fs/cgroup/jobs");
  put_words(b, (char *[]){"cc", "", "-c", NULL});
  put_words(b, (char *[]){"A=1", NULL});
  put_string(b, "/bin/sh");
  put(b, (char[4 + 4 + 3 + 8]){0}, 4 + 4 + 3 + 8);
  put_string(b, "/src");
  put_words(b, (char *[]){".", NULL});
  put_number(b, 1, 4);
  put_words(b, (char *[]){"/src", NULL});
  put_identity(b, (struct identity){1, 2, 3});
  put_string(b, "/runs/1");
  put_number(b, 5, 8);
  put_string(b, "out");
  put_string(b, "err");
  put_number(b, 1, 1);
  put_string(b, "a\nb\n");
  put(b, "true", 4);
  end_frame(b, mark);
}

// Touches every byte that the decoders handed out.
static size_t measure(struct frame *f) {
  struct launch launch = take_launch(f);
  size_t size = strlen(launch.directory) + strlen(launch.program.shell);
  char **lists[] = {launch.program.argv, launch.program.env, launch.inputs};
  for (int i = 0; i < 3; i++) {
    for (char **word = lists[i]; *word; word++) size += strlen(*word);
  }
  for (uint64_t count = take_number(&launch.checks, 4); count > 0; count--) {
    size += strlen(take_word(&launch.checks));
    for (int part = 0; part < 3; part++) take_number(&launch.checks, 8);
  }
  free_launch(&launch);
  return size;
}

static struct buffer sent, received;
static unsigned long accepted, rejected;

static void run_round(void) {
  sent.start = sent.end = received.start = received.end = 0;
  put_start(&sent);
  for (int damage = rand() % 3; damage > 0; damage--)
    sent.data[rand() % sent.end] = rand() % 2 ? rand() : rand() % 40;
  while (buffered(&sent) > 0) {
    size_t piece = 1 + rand() % buffered(&sent);
    put(&received, sent.data + sent.start, piece);
    sent.start += piece;
    for (struct frame f; next_frame(&received, &f);) {
      // A copy of exactly its size, so that a read past the frame's end is seen.
      static unsigned char *exact;
      size_t size = remaining(&f);
      free(exact);
      exact = memcpy(malloc(size), f.at, size);
      accepted += measure(&(struct frame){f.type, exact, exact + size}) > 0;
    }
  }
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  failure_handler = handle_failure;
  srand(atoi(argv[1]));
  for (volatile long round = atol(argv[2]); round > 0; round--) {
    if (setjmp(refused) == 0) {
      run_round();
    } else {
      rejected++;
    }
  }
  printf("%lu %lu\n", accepted, rejected);
  return 0;
}
