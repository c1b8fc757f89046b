package org.jobd.daemon.fuse;

/** What stat shows of a file. Times are in nanoseconds since the Unix epoch. */
public record Attributes(
    long inode,
    int mode,
    int links,
    int uid,
    int gid,
    long size,
    long modifiedNanos,
    long changedNanos) {}
