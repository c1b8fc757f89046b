// The token is an empty file. A host that sees it shares the directory with the caller.
#include "launcher.h"

static int token_directory;
static char *token;

int place_token(struct frame *f) {
  remove_token();
  char *directory = take_string(f), *name = take_string(f);
  token_directory = above_stdio(open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC));
  token = name;
  int error = token_directory < 0 ? errno : change_token(token_directory, token, true);
  if (error) token = NULL;
  free(directory);
  return error;
}

void remove_token(void) {
  if (!token) return;
  change_token(token_directory, token, false);
  close(token_directory);
  token = NULL;
}
