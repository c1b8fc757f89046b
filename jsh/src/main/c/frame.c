#include "frame.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *allocated(void *memory) {
  if (!memory) fail("out of memory");
  return memory;
}

unsigned char *reserve(struct buffer *b, size_t size) {
  if (b->capacity - b->end < size || !b->data) {
    b->capacity = b->end + b->end / 2 + size + 4096;
    b->data = allocated(realloc(b->data, b->capacity));
  }
  return b->data + b->end;
}

static void compact(struct buffer *b) {
  if (b->start == 0) return;
  memmove(b->data, b->data + b->start, buffered(b));
  b->end -= b->start;
  b->start = 0;
}

ssize_t fill(struct buffer *b, int fd, size_t most) {
  compact(b);
  ssize_t count = read(fd, reserve(b, most), most);
  if (count > 0) b->end += count;
  return count;
}

ssize_t drain(struct buffer *b, int fd) {
  ssize_t count = write(fd, b->data + b->start, buffered(b));
  if (count > 0) b->start += count;
  if (b->start >= buffered(b)) compact(b);
  return count;
}

static void store(unsigned char *at, uint64_t value, int width) {
  for (; width > 0; value >>= 8) at[--width] = value;
}

void put(struct buffer *b, const void *data, size_t size) {
  memcpy(reserve(b, size), data, size);
  b->end += size;
}

void put_number(struct buffer *b, uint64_t value, int width) {
  store(reserve(b, width), value, width);
  b->end += width;
}

void put_string(struct buffer *b, const char *text) {
  put_number(b, strlen(text), 4);
  put(b, text, strlen(text));
}

// Leaves room for a length, which end_frame fills in.
static size_t begin_length(struct buffer *b) {
  put_number(b, 0, 4);
  return buffered(b);
}

size_t begin_frame(struct buffer *b, int type) {
  size_t mark = begin_length(b);
  put_number(b, type, 1);
  return mark;
}

void end_frame(struct buffer *b, size_t mark) {
  store(b->data + b->start + mark - 4, buffered(b) - mark, 4);
}

void put_words(struct buffer *b, char *const *words) {
  size_t mark = begin_length(b);
  for (; *words; words++) put(b, *words, strlen(*words) + 1);
  end_frame(b, mark);
}

static const unsigned char *take(struct frame *f, size_t size) {
  if (remaining(f) < size) fail("jobd sent a frame that is cut short; restart jobd");
  f->at += size;
  return f->at - size;
}

uint64_t take_number(struct frame *f, int width) {
  const unsigned char *at = take(f, width);
  uint64_t value = 0;
  while (width-- > 0) value = value << 8 | *at++;
  return value;
}

struct frame take_part(struct frame *f) {
  size_t size = take_number(f, 4);
  const unsigned char *at = take(f, size);
  return (struct frame){f->type, at, at + size};
}

char *take_string(struct frame *f) {
  size_t size = take_number(f, 4);
  return allocated(strndup((const char *)take(f, size), size));
}

const char *take_word(struct frame *f) {
  size_t size = take_number(f, 4);
  const char *word = (const char *)take(f, size);
  if (size == 0 || word[size - 1] != '\0') fail("jobd sent a word with no end; restart jobd");
  return word;
}

char **take_words(struct frame *f) {
  size_t size = take_number(f, 4), count = 0;
  char *block = (char *)take(f, size), *end = block + size;
  if (size > 0 && end[-1] != '\0') fail("jobd sent a word with no end; restart jobd");
  for (char *word = block; word < end; word += strlen(word) + 1) count++;
  char **words = allocated(calloc(count + 1, sizeof *words)), **next = words;
  for (char *word = block; word < end; word += strlen(word) + 1) *next++ = word;
  return words;
}

bool next_frame(struct buffer *b, struct frame *f) {
  if (buffered(b) < 4) return false;
  *f = (struct frame){.at = b->data + b->start, .end = b->data + b->end};
  size_t size = take_number(f, 4);
  if (size == 0 || size > MAX_FRAME) fail("the socket does not speak jobd's protocol");
  if (remaining(f) < size) return false;
  f->end = f->at + size;
  f->type = take_number(f, 1);
  b->start += 4 + size;
  return true;
}
