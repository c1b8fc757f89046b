#include "frame.h"

unsigned char *reserve(struct buffer *b, size_t size) {
  if (b->capacity - b->end < size || !b->data) {
    b->capacity = b->end + b->end / 2 + size + 4096;
    if (!(b->data = realloc(b->data, b->capacity))) fail("out of memory");
  }
  return b->data + b->end;
}

static void compact(struct buffer *b) {
  if (b->start > 0) memmove(b->data, b->data + b->start, buffered(b));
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

void put(struct buffer *b, const void *data, size_t size) {
  memcpy(reserve(b, size), data, size);
  b->end += size;
}

void put_number(struct buffer *b, uint64_t value, int width) {
  while (width-- > 0) put(b, &(unsigned char){value >> 8 * width}, 1);
}

void put_string(struct buffer *b, const char *text) {
  put_number(b, strlen(text), 4);
  put(b, text, strlen(text));
}

size_t begin_frame(struct buffer *b, int type) {
  put_number(b, type, FRAME_HEADER);  // the length is 0 until end_frame
  return buffered(b) - 1;
}

void end_frame(struct buffer *b, size_t mark) {
  for (int i = 0; i < 4; i++) b->data[b->start + mark - 1 - i] = (buffered(b) - mark) >> 8 * i;
}

static const unsigned char *take(struct frame *f, size_t size) {
  if (remaining(f) < size) fail("jobd sent a frame that is cut short; restart jobd");
  return (f->at += size) - size;
}

uint64_t take_number(struct frame *f, int width) {
  uint64_t value = 0;
  while (width-- > 0) value = value << 8 | *take(f, 1);
  return value;
}

struct frame take_bytes(struct frame *f) {
  const unsigned char *at = take(f, take_number(f, 4));
  return (struct frame){f->type, at, f->at};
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
