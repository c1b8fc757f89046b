// Looks at a directory for a submitter, which wants to know whether it is the one that it sees.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "directory.h"
#include "spawn.h"

void put_sight(struct buffer *out, struct frame *f) {
  char *path = take_string(f), *token = take_string(f);
  struct identity seen = {0};
  if (chdir(path) == 0) {
    revalidate((char *[]){".", NULL});
    seen = identify(".");
  }
  const char *trouble = seen.inode ? "" : strerror(errno);

  size_t mark = begin_frame(out, SIGHT);
  put_identity(out, seen);
  put_number(out, seen.inode && *token && access(token, F_OK) == 0, 1);
  put_string(out, trouble);
  end_frame(out, mark);
  if (chdir("/") < 0) fail("/: %m");
  free(path);
  free(token);
}
