// What both C programs need to know about directories that hosts may share.
#pragma once

#include <time.h>

#include "frame.h"

// Tells one directory from another, on one host. See Directory.java.
struct identity {
  uint64_t device, mount, inode;
};

// All zeros, with errno set, if the path does not lead to a directory.
struct identity identify(const char *path);
void put_identity(struct buffer *b, struct identity id);

// Makes a network file system's client ask its server about the working directory, and about every
// component of each path. Components that a path shares with the one before it are skipped.
void revalidate(char *const *paths);

// The same for one path, without the working directory.
void revalidate_path(const char *path);
void set_time(int directory, const char *path, struct timespec modified);

// Makes or removes the empty file that proves a directory to be shared. Returns 0 or an errno.
int change_token(int directory, const char *token, bool create);

// Makes the folders that lead to a file, as far as it can.
void make_folders(int directory, const char *file);

// Takes a list of stamps, and returns whether each file is still as its stamp says. See Stamp.java.
bool stamps_hold(int directory, struct frame *f);
