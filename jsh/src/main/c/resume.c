// Keeps the words with which a command carries on at the next daemon, and waits for that daemon.
#include "launcher.h"

enum { LENGTH_BYTES = 4, RECONNECT_MS = 100 };

static struct buffer words;  // a `words` field, with its length
static uint64_t patience_ms;
static uint64_t deadline;  // 0 unless a daemon has gone, and no other has taken the command up

void take_resume(struct frame *f) {
  patience_ms = take_number(f, 4);
  size_t kept = take_number(f, 4);
  struct frame added = take_bytes(f);
  if (buffered(&words) == 0) put_number(&words, 0, LENGTH_BYTES);
  if (kept > buffered(&words) - LENGTH_BYTES || kept + remaining(&added) > MAX_REQUEST)
    fail("jobd sent words that do not fit; restart jobd");
  words.end = LENGTH_BYTES + kept;
  put(&words, added.at, remaining(&added));
  end_frame(&words, LENGTH_BYTES);
  deadline = 0;
}

char **await_next_daemon(void) {
  if (patience_ms == 0) return NULL;
  if (deadline == 0) {
    deadline = now_ms() + patience_ms;
    print_error("jobd on this host has ended; waiting for it to start again");
  }
  // There is no job to pass a signal to, so signals act as they do before the first connection.
  restore_signals();
  while (now_ms() < deadline) {
    poll(NULL, 0, RECONNECT_MS);  // first, or a daemon that hangs up at once would make this spin
    if (reconnect_daemon())
      return take_words(&(struct frame){RESUME, words.data, words.data + words.end});
  }
  return NULL;
}
