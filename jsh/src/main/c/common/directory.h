// Directories that hosts may share over a network file system.
#pragma once

#include "program.h"

// Tells one directory from another, on one host. See Directory.java.
struct identity {
  uint64_t device, mount, inode;
};

// Returns all zeros, with errno set, if the path does not lead to a directory.
struct identity identify(const char *path);
void put_identity(struct buffer *b, struct identity id);

// Makes a network file system's client ask its server about the working directory, and about every
// component of each path. Components that a path shares with the path before it are skipped.
void revalidate(char *const *paths);
void revalidate_path(const char *path);  // one path, without the working directory
void set_mtime(int directory, const char *path, struct timespec modified);

// Makes or removes the token: an empty file that proves a directory shared. Returns 0 or an errno.
int change_token(int directory, const char *token, bool create);

// Makes the directories that lead to a file, as far as it can.
void make_parents(int directory, const char *file);

// Takes a list of paths with inode, size and ctime, and returns whether every file still has those.
bool stamps_match(int directory, struct frame *f);
