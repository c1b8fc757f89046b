// Watches the system calls by which a job could have an effect that its view does not see. Such a
// call is refused, and reported to the daemon. Each program that the job executes is reported too.
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "view.h"

#if defined __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined __aarch64__
#define OWN_ARCH AUDIT_ARCH_AARCH64
#else
#define OWN_ARCH 0  // no filter is installed, so this host makes no views
#endif

enum { FIRST_X32_CALL = 0x40000000, PAGE = 4096, MAX_REPORT = 4 << 20 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(action)
#define REPORT(call) ON(call, SECCOMP_RET_USER_NOTIF)

int filter_calls(void) {
  struct sock_filter filter[] = {
      LOAD(arch),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0),
      RETURN(SECCOMP_RET_USER_NOTIF),
      LOAD(nr),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_X32_CALL, 0, 1),
      RETURN(SECCOMP_RET_USER_NOTIF),
      REPORT(execve),
      REPORT(execveat),
      REPORT(connect),
      REPORT(bind),
      REPORT(listen),
      REPORT(sendto),
      REPORT(sendmsg),
      REPORT(sendmmsg),
      REPORT(kill),
      REPORT(tkill),
      REPORT(tgkill),
      REPORT(rt_sigqueueinfo),
      REPORT(pidfd_send_signal),
      REPORT(fchown),
      REPORT(fchownat),
#ifdef SYS_chown
      REPORT(chown),
      REPORT(lchown),
#endif
      ON(io_uring_setup, SECCOMP_RET_ERRNO | ENOSYS),  // its requests would pass the filter
      RETURN(SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  // Without SPEC_ALLOW, older kernels slow every filtered process down against Spectre.
  return !OWN_ARCH
             ? -1
             : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                       SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

static bool copy_from(pid_t pid, uint64_t address, void *into, size_t size) {
  return process_vm_readv(pid, &(struct iovec){into, size}, 1,
                          &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

// Appends a string of the process, with its NUL. The next page may not be mapped.
static bool put_argument(pid_t pid, uint64_t address) {
  for (size_t size;; address += size) {
    size = PAGE - address % PAGE;
    unsigned char *at = reserve(&to_daemon, size), *end;
    if (buffered(&to_daemon) > MAX_REPORT || !copy_from(pid, address, at, size)) return false;
    to_daemon.end += (end = memchr(at, 0, size)) ? (size_t)(end + 1 - at) : size;
    if (end) return true;
  }
}

// Appends the content of a response file, as in `gcc @options`.
static bool put_response_file(pid_t pid, const char *name) {
  char path[PATH_MAX + 40];
  snprintf(path, sizeof path, *name == '/' ? "/proc/%d/root%.4095s" : "/proc/%d/cwd/%.4095s", pid,
           name);
  struct stat file;
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  ssize_t count = 0;
  while (fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
         buffered(&to_daemon) <= MAX_REPORT &&
         (count = read(fd, reserve(&to_daemon, CHUNK), CHUNK)) > 0)
    to_daemon.end += count;
  close_fd(&fd);
  put(&to_daemon, "", 1);
  return count == 0;
}

static void report_execution(pid_t pid, uint64_t argv) {
  size_t mark = begin_frame(&to_daemon, EXECUTED);
  bool whole = true;
  for (uint64_t word; whole && argv && (whole = copy_from(pid, argv, &word, sizeof word)) && word;
       argv += sizeof word) {
    size_t start = to_daemon.end;
    whole = put_argument(pid, word);
    if (whole && to_daemon.data[start] == '@')
      whole = put_response_file(pid, (char *)to_daemon.data + start + 1);
  }
  put_number(&to_daemon, whole, 1);
  end_frame(&to_daemon, mark);
}

// A Unix socket with a path is looked up in the view, where the daemon sees it.
static bool stays_in_view(pid_t pid, uint64_t address, uint64_t size) {
  struct sockaddr_un name = {0};
  size_t needed = offsetof(struct sockaddr_un, sun_path) + 1;
  return !address || (size >= needed && copy_from(pid, address, &name, needed) &&
                      name.sun_family == AF_UNIX && name.sun_path[0]);
}

// This process is a subreaper, so every process of the job descends from it.
static bool is_of_job(pid_t pid) {
  while (pid > 1) {
    char path[40], stat[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *after_name = read(fd, stat, sizeof stat - 1) > 0 ? strrchr(stat, ')') : NULL;
    close_fd(&fd);
    if (!after_name || sscanf(after_name, ") %*c %d", &pid) != 1) return false;
    if (pid == getpid()) return true;
  }
  return false;
}

// A process group belongs to the job if its leader does.
static bool signals_own_job(pid_t sender, pid_t target) {
  return is_of_job(target > 0 ? target : target < 0 ? -target : getpgid(sender));
}

// The job's namespace has only its own ids, so the kernel would refuse any other by itself.
static bool are_own_ids(uid_t uid, gid_t gid) {
  return (uid == (uid_t)-1 || uid == geteuid()) && (gid == (gid_t)-1 || gid == getegid());
}

// Returns the kind of escape that a call is, or -1.
static int judge(const struct seccomp_notif *call) {
  const __u64 *argument = call->data.args;
  struct msghdr message;
  switch (call->data.arch == OWN_ARCH ? call->data.nr : FIRST_X32_CALL) {
    case SYS_execve:
    case SYS_execveat:
      report_execution(call->pid, argument[call->data.nr == SYS_execve ? 1 : 2]);
      return -1;
    case SYS_connect:
      return stays_in_view(call->pid, argument[1], argument[2]) ? -1 : NETWORK;
    case SYS_sendto:
      return stays_in_view(call->pid, argument[4], argument[5]) ? -1 : NETWORK;
    case SYS_sendmsg:
      return copy_from(call->pid, argument[1], &message, sizeof message) &&
                     stays_in_view(call->pid, (uintptr_t)message.msg_name, message.msg_namelen)
                 ? -1
                 : NETWORK;
    case SYS_bind:
    case SYS_listen:
    case SYS_sendmmsg:
      return NETWORK;
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
      return signals_own_job(call->pid, argument[0]) ? -1 : SIGNAL_OUTSIDE;
    case SYS_pidfd_send_signal:
      return SIGNAL_OUTSIDE;
#ifdef SYS_chown
    case SYS_chown:
    case SYS_lchown:
#endif
    case SYS_fchown:
      return are_own_ids(argument[1], argument[2]) ? -1 : OTHER_OWNER;
    case SYS_fchownat:
      return are_own_ids(argument[2], argument[3]) ? -1 : OTHER_OWNER;
  }
  return FOREIGN_CALL;
}

bool handle_call(int listener) {
  struct seccomp_notif call = {0};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0) return true;  // its caller has died
  int escape = judge(&call);
  if (escape >= 0) {
    size_t mark = begin_frame(&to_daemon, ESCAPED);
    put_number(&to_daemon, escape, 1);
    end_frame(&to_daemon, mark);
  }
  struct seccomp_notif_resp answer = {.id = call.id,
                                      .error = escape < 0 ? 0 : -EPERM,
                                      .flags = escape < 0 ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
  return ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0 || errno == ENOENT;
}
