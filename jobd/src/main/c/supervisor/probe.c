// Describes a directory to a submitter, which wants to know whether both hosts see the same one.
#include "supervisor.h"

enum token_action { CHECK, PLACE, REMOVE };

void put_probed(struct buffer *out, struct frame *f) {
  take_bytes(f);  // the user, which only the monitor needs
  char *path = take_string(f), *token = take_string(f);
  enum token_action action = take_number(f, 1);
  revalidate_path(path);
  struct identity identity = chdir(path) == 0 ? identify(".") : (struct identity){0};
  int error = identity.inode ? 0 : errno;
  if (!error && action != CHECK) error = change_token(AT_FDCWD, token, action == PLACE);
  size_t mark = begin_frame(out, PROBED);
  put_identity(out, identity);
  put_number(out, !error && *token && access(token, F_OK) == 0, 1);
  put_string(out, error ? strerror(error) : "");
  end_frame(out, mark);
  if (chdir("/") < 0) fail("/: %m");  // or the file system could not be unmounted
  free(path);
  free(token);
}
