// Finds the daemon's socket, by the rules of Layout.java, and sends frames there.
#include <stdarg.h>
#include <sys/un.h>
#include <sys/utsname.h>

#include "launcher.h"
#include "uids.h"

static const char SYSTEM_SOCKET[] = "/run/jobd/jobd.sock";

int daemon_fd = -1;
struct buffer to_daemon;
bool restricted;
static const char *daemon_path;
static uid_t daemon_uid;

static bool may_want_help(char **argv) {
  while (*++argv) {
    for (const char *const *flag = (const char *[]){"--help", "--version", "-h", "-V", NULL}; *flag;
         flag++) {
      if (strcmp(*argv, *flag) == 0) return true;
    }
  }
  return false;
}

// Runs `jobd-java offline MESSAGE ARGV...`, which prints the help or else the message.
static void exec_offline_help(char **argv, char *message) {
  char self[PATH_MAX] = "", *java;
  size_t count = 0;
  while (argv[count]) count++;
  char **words = calloc(count + 4, sizeof *words);
  if (!words || readlink("/proc/self/exe", self, sizeof self - 1) < 0) return;
  *strrchr(self, '/') = '\0';
  if (asprintf(&java, "%s/../libexec/jobd-java", self) < 0) return;
  memcpy(words, (char *[]){java, "offline", message}, 3 * sizeof *words);
  memcpy(words + 3, argv, count * sizeof *words);
  execv(java, words);
}

// Like fail, except that a compiler is still run, and --help and --version are still answered.
__attribute__((noreturn, format(printf, 2, 3))) static void no_daemon(char **argv,
                                                                      const char *format, ...) {
  char message[PATH_MAX + 200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  exec_if_compiler(argv);
  if (may_want_help(argv)) exec_offline_help(argv, message);
  fail("%s", message);
}

static const char *nonempty_env(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static const char *personal_socket(void) {
  static char path[PATH_MAX];
  const char *state = nonempty_env("XDG_STATE_HOME"), *home = nonempty_env("HOME");
  if (state && *state != '/') state = NULL;
  struct utsname host;
  if ((!state && !home) || uname(&host) < 0) return NULL;
  host.nodename[strcspn(host.nodename, ".")] = '\0';
  snprintf(path, sizeof path, "%s%s/jobd/%s/jobd.sock", state ? state : home,
           state ? "" : "/.local/state", host.nodename);
  return path;
}

// Returns 0 or an errno.
static int try_socket(int fd, const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address.sun_path) return ENAMETOOLONG;
  strcpy(address.sun_path, path);
  return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
}

static const char *remedy_for(int error) {
  switch (error) {
    case ENOENT:
      return "start one with `jobd start`, or set JOBD_SOCKET";
    case ECONNREFUSED:
      return "the socket is stale; start a daemon with `jobd start`";
    case ENAMETOOLONG:
      return "a socket's path holds 107 bytes at most; use a shorter one";
    case EACCES:
      return "permission denied; start your own with `jobd start`";
    default:
      return strerror(error);
  }
}

// Root vouches for a system daemon in a file beside its socket: the daemon's uid, then min-uid.
static bool is_vouched_for(const char *path, uid_t daemon, unsigned *min_uid) {
  char voucher[PATH_MAX], text[64] = "";
  snprintf(voucher, sizeof voucher, "%s.system", path);
  int fd = open(voucher, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat file;
  unsigned named;
  bool valid = fd >= 0 && fstat(fd, &file) == 0 && file.st_uid == 0 && file.st_nlink == 1 &&
               !(file.st_mode & 022) && read(fd, text, sizeof text - 1) > 0 &&
               sscanf(text, "%u %u", &named, min_uid) == 2 && named == daemon;
  if (fd >= 0) close(fd);
  return valid;
}

static int make_socket(void) {
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) fail("cannot make a socket: %m");
  return above_stdio(fd);
}

// The daemon will get the caller's environment and can make it run programs, so check its owner.
static bool check_owner(int fd, const char *path, uid_t *uid) {
  struct ucred owner;
  socklen_t size = sizeof owner;
  unsigned min_uid = 0;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &size) < 0 ||
      (owner.uid != geteuid() && !is_vouched_for(path, owner.uid, &min_uid))) {
    return false;
  }
  *uid = owner.uid;
  restricted = owner.uid != geteuid() && !is_ordinary_uid(geteuid(), min_uid);
  return true;
}

void connect_daemon(char **argv) {
  int fd = make_socket();
  const char *named = nonempty_env("JOBD_SOCKET"), *path = named ? named : personal_socket();
  if (!path) path = named = SYSTEM_SOCKET;
  int error = try_socket(fd, path);
  if (error && !named && try_socket(fd, SYSTEM_SOCKET) == 0) path = SYSTEM_SOCKET, error = 0;
  if (error) no_daemon(argv, "no jobd at %s: %s", path, remedy_for(error));
  if (!check_owner(fd, path, &daemon_uid)) {
    no_daemon(argv, "the jobd at %s belongs to another user; start your own with `jobd start`",
              path);
  }
  daemon_path = path;
  daemon_fd = fd;
}

// The last daemon chose the words that the next one will hear, so both must be one user's.
// Otherwise a system daemon could have root's launcher give a command to root's own daemon.
bool reconnect_daemon(void) {
  int fd = make_socket();
  if (try_socket(fd, daemon_path) != 0) {
    close(fd);
    return false;
  }
  uid_t uid;
  if (!check_owner(fd, daemon_path, &uid) || uid != daemon_uid)
    fail("the jobd at %s now belongs to another user; run this again", daemon_path);
  daemon_fd = fd;
  return true;
}

// A daemon that has hung up may have answered first, so a failure is left to the next read.
void send_frames(void) {
  while (buffered(&to_daemon) > 0) {
    if (drain(&to_daemon, daemon_fd) < 0 && errno != EINTR) clear(&to_daemon);
  }
}

void send_byte(enum to_daemon type, int value) {
  size_t mark = begin_frame(&to_daemon, type);
  put_number(&to_daemon, value, 1);
  end_frame(&to_daemon, mark);
  send_frames();
}
