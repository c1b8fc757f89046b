package org.jobd.daemon.fuse;

import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * The operations of a FUSE file system. Each must be answered once, now or later. Nodes are named
 * by the ids that lookups have returned, and a name is its bytes as Latin-1. The kernel keeps every
 * answer for as long as it likes, and has looked a name up before it asks to change that name.
 */
public interface FileSystem {
  long ROOT = 1;

  /**
   * The attributes to change.
   *
   * @param toNow the modification time is to be the present
   */
  record Change(
      OptionalInt mode,
      OptionalInt uid,
      OptionalInt gid,
      OptionalLong size,
      OptionalLong modifiedNanos,
      boolean toNow) {}

  void lookUp(FuseReply reply, long directory, String name);

  void getAttributes(FuseReply reply, long node);

  void setAttributes(FuseReply reply, long node, Change change);

  void readLink(FuseReply reply, long node);

  void read(FuseReply reply, long node, long offset, int size);

  /** The data is valid only during the call. */
  void write(FuseReply reply, long node, long offset, ByteBuffer data);

  /** The offset is 0, or that of the last entry that the reader has. */
  void list(FuseReply reply, long directory, long offset, int size);

  /** Makes a node of the type that the mode has. The target is empty unless that is a link. */
  void create(FuseReply reply, long directory, String name, int mode, String target);

  void link(FuseReply reply, long node, long directory, String name);

  /** Removes a file, or an empty directory. */
  void remove(FuseReply reply, long directory, String name);

  void rename(FuseReply reply, long directory, String name, long toDirectory, String toName);

  /** Takes or releases a lock for an owner. Without an owner, it asks who holds one. */
  void lock(FuseReply reply, long node, OptionalLong owner);
}
