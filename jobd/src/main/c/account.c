// Whom a job runs as. With --system this is the only gate between the JVM and root, so it takes
// nothing on trust: the JVM names a user, and all else comes from the system's own records.
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <shadow.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "spawn.h"
#include "uids.h"

static bool system_mode;
static uid_t min_uid, service_uid;

static const char *resolve(const char *name, struct account *account) {
  struct passwd *user = getpwnam(name);
  if (!user) return "there is no such user";
  account->uid = user->pw_uid;
  account->gid = user->pw_gid;
  snprintf(account->home, sizeof account->home, "%s", user->pw_dir);
  account->group_count = MAX_GROUPS;
  if (getgrouplist(name, account->gid, account->groups, &account->group_count) < 0)
    return "that user is in too many groups";
  account->other = true;
  return NULL;
}

void serve_everyone(const char *service_user, const char *lowest, struct account *service) {
  char *end;
  min_uid = strtoul(lowest, &end, 10);
  if (geteuid() != 0 || !*lowest || *end || resolve(service_user, service) || service->uid == 0) {
    fail("--system needs root, a service user other than root, and a number for min-uid");
  }
  service_uid = service->uid;
  system_mode = true;
}

static const char *find_ordinary(const char *name, struct account *account) {
  const char *trouble = resolve(name, account);
  if (trouble) return trouble;
  return is_ordinary_uid(account->uid, min_uid) && account->uid != service_uid
             ? NULL
             : "root and system users cannot run jobs; use an ordinary account";
}

// Judges as pam_unix does at a login. The fields count days, and are -1 if they are empty.
static const char *why_expired(const char *name) {
  struct spwd *entry = getspnam(name);
  if (!entry) return NULL;
  long today = time(NULL) / (24 * 60 * 60);
  if (entry->sp_expire >= 0 && today >= entry->sp_expire)
    return "the account has expired; ask root to renew it with `chage -E`";
  if (entry->sp_lstchg > 0 && entry->sp_max >= 0 && entry->sp_inact >= 0 &&
      today - entry->sp_lstchg > entry->sp_max + entry->sp_inact)
    return "the account is inactive, since its password expired too long ago; ask root to set a "
           "new one";
  return NULL;
}

const char *find_account(const char *name, struct account *account) {
  account->other = false;
  if (!system_mode) {
    struct passwd *self = getenv("HOME") ? NULL : getpwuid(geteuid());
    snprintf(account->home, sizeof account->home, "%s", self ? self->pw_dir : getenv("HOME") ?: "/");
    return NULL;
  }
  return find_ordinary(name, account) ?: why_expired(name);
}

bool become_account(const struct account *account) {
  return !account->other ||
         (setgroups(account->group_count, account->groups) == 0 &&
          setresgid(account->gid, account->gid, account->gid) == 0 &&
          setresuid(account->uid, account->uid, account->uid) == 0 && geteuid() == account->uid);
}

// What an expired account has left behind must still be cleared away.
bool find_owner(uid_t uid, struct account *account) {
  if (!system_mode) return uid == geteuid() && !find_account("", account);
  struct passwd *user = getpwuid(uid);
  char name[256];
  return user && snprintf(name, sizeof name, "%s", user->pw_name) > 0 &&
         !find_ordinary(name, account);
}

void act_as(const struct account *account) {
  if (!system_mode) return;
  bool done = account ? setgroups(account->group_count, account->groups) == 0 &&
                            setegid(account->gid) == 0 && seteuid(account->uid) == 0
                      : seteuid(0) == 0 && setegid(0) == 0 && setgroups(0, NULL) == 0;
  if (!done) fail("cannot change user: %m");
}

int open_as_service(const char *path, int flags) {
  uid_t owner = system_mode ? service_uid : geteuid();
  if (system_mode) setfsuid(owner);
  int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), error = errno;
  if (system_mode) setfsuid(0);
  struct stat file;
  // Root's groups still count, so the file must be the JVM's very own.
  if (fd >= 0 &&
      (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) || (system_mode && file.st_uid != owner))) {
    close_fd(&fd);
    error = EPERM;
  }
  errno = error;
  return fd;
}
