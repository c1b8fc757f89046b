// Looks at a directory for a submitter, which wants to know whether it is the one that it sees.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "directory.h"
#include "spawn.h"

enum errand { SEEK, PLACE, REMOVE };

struct sight {
  struct identity identity;
  bool has_token;
  int error;
};

// In a child, because it must be the user who looks.
static void look(const struct account *account, const char *path, const char *token,
                 enum errand errand, struct sight *sight) {
  if (become_account(account)) {
    revalidate_path(path);
    if (chdir(path) == 0) sight->identity = identify(".");
  }
  sight->error = sight->identity.inode ? 0 : errno;
  if (!sight->error && errand != SEEK)
    sight->error = change_token(AT_FDCWD, token, errand == PLACE);
  sight->has_token = !sight->error && *token && access(token, F_OK) == 0;
}

void put_sight(struct buffer *out, struct frame *f) {
  static struct account account;
  char *user = take_string(f), *path = take_string(f), *token = take_string(f);
  enum errand errand = take_number(f, 1);
  const char *refusal = find_account(user, &account);
  if (refusal) {
    put_not_started(out, USER, refusal);
  } else {
    struct sight *sight = shared_page();
    *sight = (struct sight){.error = EAGAIN};
    pid_t pid = fork();
    if (pid == 0) {
      look(&account, path, token, errand, sight);
      _exit(0);
    }
    if (pid > 0) waitpid(pid, NULL, 0);
    size_t mark = begin_frame(out, SIGHT);
    put_identity(out, sight->identity);
    put_number(out, sight->has_token, 1);
    put_string(out, sight->error ? strerror(sight->error) : "");
    end_frame(out, mark);
  }
  free(user);
  free(path);
  free(token);
}
