// Looks up and switches accounts. The JVM is not trusted: it supplies only the user's name.
#include <grp.h>
#include <pwd.h>
#include <shadow.h>

#include "root.h"
#include "uids.h"

struct account service;
static uid_t min_uid;

static const char *load(const char *name, struct account *account) {
  struct passwd *user = getpwnam(name);
  if (!user) return "there is no such user";
  *account = (struct account){.uid = user->pw_uid, .gid = user->pw_gid};
  snprintf(account->home_variable, PATH_MAX, "HOME=%s", user->pw_dir);
  account->group_count = sizeof account->groups / sizeof *account->groups;
  bool fits = getgrouplist(name, account->gid, account->groups, &account->group_count) >= 0;
  return fits ? NULL : "that user is in too many groups";
}

void set_service_account(const char *name, const char *lowest) {
  if (geteuid() != 0 || sscanf(lowest, "%u%c", &min_uid, &(char){0}) != 1 || load(name, &service) ||
      service.uid == 0)
    fail("--system needs root, a service user other than root, and a number for min-uid");
}

static const char *check_uid(uid_t uid) {
  if (is_ordinary_uid(uid, min_uid) && uid != service.uid) return NULL;
  return "root and system users cannot run jobs; use an ordinary account";
}

// The same checks as pam_unix makes at a login. The fields count days, and are -1 if empty.
static const char *check_expiry(const struct spwd *entry) {
  long today = time(NULL) / (24 * 60 * 60);
  if (entry && entry->sp_expire >= 0 && today >= entry->sp_expire)
    return "the account has expired; ask root to renew it with `chage -E`";
  if (entry && entry->sp_lstchg > 0 && entry->sp_max >= 0 && entry->sp_inact >= 0 &&
      today - entry->sp_lstchg > entry->sp_max + entry->sp_inact)
    return "the account is inactive, since its password expired too long ago; ask root to set a "
           "new one";
  return NULL;
}

const char *find_account(struct frame user, struct account *account) {
  char name[LOGIN_NAME_MAX + 1];  // one more than any real name needs, so a cut name matches none
  snprintf(name, sizeof name, "%.*s", (int)remaining(&user), user.at);
  return load(name, account) ?: check_uid(account->uid) ?: check_expiry(getspnam(name));
}

bool find_owner(uid_t uid, struct account *account) {
  struct passwd *user = getpwuid(uid);
  return user && !load(strdupa(user->pw_name), account) && !check_uid(account->uid);
}

bool become_account(const struct account *account) {
  return setgroups(account->group_count, account->groups) == 0 &&
         setresgid(account->gid, account->gid, account->gid) == 0 &&
         setresuid(account->uid, account->uid, account->uid) == 0 && geteuid() == account->uid;
}

// The user must not trace this process: it has a copy of root's memory, and could forge frames.
bool become_user(struct account *account) {
  dup2(open("/dev/null", O_RDWR), STDERR_FILENO);
  close_other_fds();
  return clearenv() == 0 && putenv("PATH=/usr/bin:/bin") == 0 &&
         putenv(account->home_variable) == 0 && become_account(account) &&
         prctl(PR_SET_DUMPABLE, 0) == 0;
}
