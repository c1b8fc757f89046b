package org.jobd.daemon.view.tree;

/**
 * What the launcher has found at a path.
 *
 * @param version changes whenever the file does; a directory's ignores its times and content
 * @param mode 0 if nothing is there, or if the caller may not look
 * @param rights the caller's access, as the bits of a mode's last digit, and 8 if the caller owns
 *     it
 * @param target that of a symbolic link; otherwise empty
 */
public record CallerEntry(
    long version,
    int mode,
    int group,
    long device,
    long inode,
    int links,
    long size,
    long modifiedNanos,
    long changedNanos,
    int rights,
    String target) {
  public static final CallerEntry ABSENT = without(0);

  /** No file has this version, so the launcher reports whatever is there. */
  public static final long UNKNOWN_VERSION = 1;

  static final int TYPE_BITS = 0170000;
  static final int DIRECTORY = 0040000;
  static final int REGULAR = 0100000;
  static final int SYMLINK = 0120000;
  static final int SET_GID = 02000;

  /** Returns the entry of a path at which nothing could be seen. */
  public static CallerEntry without(long version) {
    return new CallerEntry(version, 0, 0, 0, 0, 0, 0, 0, 0, 0, "");
  }

  public boolean isAbsent() {
    return version == 0;
  }

  public boolean isDirectory() {
    return (mode & TYPE_BITS) == DIRECTORY;
  }

  public boolean isRegular() {
    return (mode & TYPE_BITS) == REGULAR;
  }

  /** Returns whether using it could have an effect that a view cannot show. */
  boolean isSpecial() {
    return isRegular() ? (mode & 06000) != 0 : !isDirectory() && (mode & TYPE_BITS) != SYMLINK;
  }

  /** Returns whether only its owner may read it. */
  public boolean isSecret() {
    return (mode & 044) == 0;
  }

  public boolean isReadable() {
    return (rights & 4) != 0;
  }

  public boolean isWritable() {
    return (rights & 2) != 0;
  }

  boolean isOwned() {
    return (rights & 8) != 0;
  }

  /**
   * Returns whether it can be shown as another user's. The kernel lets nobody change such a file,
   * and gives the job the rights of "others", so those must be the caller's.
   */
  boolean showsAsForeign() {
    return !isOwned() && !isWritable() && (rights & 7) == (mode & 7);
  }
}
