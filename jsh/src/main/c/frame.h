// Frames, as in docs/protocol.md: a length, a type and fields. Shared by both C programs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
  MAX_REQUEST = 8 << 20,                // argv plus environment
  MAX_FRAME = MAX_REQUEST + (1 << 20),  // a request, and all that travels with it
  CHUNK = 64 << 10,                     // the most of a stream that one frame carries
};

// A queue of bytes. All zeros is an empty one.
struct buffer {
  unsigned char *data;
  size_t start, end, capacity;
};

// The fields of a frame that are still to be taken.
struct frame {
  int type;
  const unsigned char *at, *end;
};

// Each program says in its own way that it cannot go on.
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

static inline size_t buffered(const struct buffer *b) { return b->end - b->start; }
static inline size_t remaining(const struct frame *f) { return f->end - f->at; }

// Returns room for `size` more bytes; the caller adds what it wrote to b->end.
unsigned char *reserve(struct buffer *b, size_t size);
// These two return what read(2) and write(2) do.
ssize_t fill(struct buffer *b, int fd, size_t most);
ssize_t drain(struct buffer *b, int fd);

size_t begin_frame(struct buffer *b, int type);
void end_frame(struct buffer *b, size_t mark);
void put(struct buffer *b, const void *data, size_t size);
void put_number(struct buffer *b, uint64_t value, int width);
void put_string(struct buffer *b, const char *text);
void put_words(struct buffer *b, char *const *words);

// Takes one whole frame, if there is one. It is valid until the buffer is next filled.
bool next_frame(struct buffer *b, struct frame *f);
uint64_t take_number(struct frame *f, int width);
// Takes a list of exactly one word, which stays in the frame.
const char *take_word(struct frame *f);
// Takes a field of bytes, which stay in the frame.
struct frame take_part(struct frame *f);
// The caller frees these. The words themselves stay in the frame.
char *take_string(struct frame *f);
char **take_words(struct frame *f);
