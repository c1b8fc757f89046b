// jobd-view runs one job in a view, as the job's user. Its frames are in docs/protocol.md. A file
// calls only those listed before it.
#pragma once

#include "program.h"

enum to_daemon { HELLO = 1, MOUNTED = 2, EXECUTED = 3, ESCAPED = 4, DONE = 5, FAILED = 6 };
enum from_daemon { MOUNT = 1, RUN = 2 };
enum escape { NETWORK, SIGNAL_OUTSIDE, FOREIGN_CALL, OTHER_OWNER };
enum { USER_NS, MOUNT_NS, FUSE, FD_COUNT };  // the descriptors that keep a mount alive

// daemon.c
extern struct buffer to_daemon;
void connect_daemon(const char *address);
void send_frames(const int *fds, int count);
// Waits for one frame. The daemon sends the two namespaces with it, if they exist already.
struct frame receive_frame(int namespaces[2]);

// mount.c. The steps are in the order of ViewSupport.java.
enum step { WORKS, OPEN_FUSE, MAKE_NAMESPACES, MAP_IDS, MOUNT_FUSE, FILTER_CALLS };
// Moves this process into new namespaces, with FUSE mounted. Returns the step that failed, if any.
enum step make_mount(uid_t uid, gid_t gid, int fds[FD_COUNT]);
void join_mount(const int namespaces[2]);
void enter_root(const char *name);  // makes that folder of the mount this process's root

// calls.c
int filter_calls(void);          // returns the descriptor on which the calls are reported, or -1
bool handle_call(int listener);  // returns false if the kernel cannot let a call go on
