// Byte queues, and the frames in them: a length, a type and fields. See docs/protocol.md.
#pragma once

#include "util.h"

// CHUNK is the most of a stream that one frame carries. Limits.java has the same sizes.
enum { MAX_FRAME = 9 << 20, CHUNK = 64 << 10, FRAME_HEADER = 5 };

struct buffer {  // all zeros is an empty queue
  unsigned char *data;
  size_t start, end, capacity;
};

struct frame {
  int type;
  const unsigned char *at, *end;  // the fields that have yet to be taken
};

static inline size_t buffered(const struct buffer *b) { return b->end - b->start; }
static inline void clear(struct buffer *b) { b->start = b->end = 0; }
static inline size_t remaining(const struct frame *f) { return f->end - f->at; }

unsigned char *reserve(struct buffer *b, size_t size);  // the caller adds what it wrote to b->end
ssize_t fill(struct buffer *b, int fd, size_t most);    // returns what read(2) does
ssize_t drain(struct buffer *b, int fd);                // returns what write(2) does

size_t begin_frame(struct buffer *b, int type);  // returns the mark that end_frame needs
void end_frame(struct buffer *b, size_t mark);
void put(struct buffer *b, const void *data, size_t size);
void put_number(struct buffer *b, uint64_t value, int width);
void put_string(struct buffer *b, const char *text);

// Takes one whole frame, if there is one. The frame is valid until the buffer is next filled.
bool next_frame(struct buffer *b, struct frame *f);
uint64_t take_number(struct frame *f, int width);
struct frame take_bytes(struct frame *f);  // the bytes stay in the frame
