// Which uids a system daemon runs jobs for. Accounts.java has the same rule.
#pragma once

#include "util.h"

// Debian and systemd give 60000 to 65535 to services and to nobody. Some systems have nobody at -2.
static inline bool is_ordinary_uid(uid_t uid, uid_t min_uid) {
  return uid != 0 && uid >= min_uid && (uid < 60000 || uid > 65535) && uid < (uid_t)-2;
}
