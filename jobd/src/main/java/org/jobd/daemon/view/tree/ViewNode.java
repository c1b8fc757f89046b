package org.jobd.daemon.view.tree;

import org.jspecify.annotations.Nullable;

/** A file or directory, as one job sees it. */
public abstract sealed class ViewNode permits ViewFile, ViewDirectory {
  /** The caller's file that a node stands for. */
  public record Origin(String path, CallerEntry entry) {}

  /** The node's id in FUSE. */
  final long id;

  /** Null if the job has made the node. */
  final @Nullable Origin origin;

  /** The caller's file system that the node is on, or will be. */
  final long device;

  int mode;
  int links;
  long modifiedNanos;

  /**
   * The time is to be set on the caller's host. A directory's changes by itself when its names do.
   */
  boolean timeChanged;

  ViewNode(long id, Origin origin) {
    this.id = id;
    this.origin = origin;
    this.device = origin.entry.device();
    this.mode = origin.entry.mode();
    this.links = origin.entry.links();
    this.modifiedNanos = origin.entry.modifiedNanos();
  }

  ViewNode(long id, long device, int mode, long nowNanos) {
    this.id = id;
    this.origin = null;
    this.device = device;
    this.mode = mode;
    this.links = 1;
    this.modifiedNanos = nowNanos;
  }

  public long id() {
    return id;
  }

  /** Returns a name for messages. */
  public String describe() {
    return origin != null ? origin.path : "a file that it has made";
  }

  /** Two names show one inode number exactly when they do on the caller's host. */
  long inode() {
    return origin != null ? inode(device, origin.entry.inode()) : inode(-1, id);
  }

  /** The low half is the caller's own, since git compares that with its index. */
  static long inode(long device, long inode) {
    return (inode ^ ((device * 0x9e3779b97f4a7c15L) >>> 32 << 32)) & Long.MAX_VALUE;
  }

  abstract long size();
}
