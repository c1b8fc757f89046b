package org.jobd.jsh.process;

import org.jobd.jsh.text.Bytes;

/**
 * A directory as one host sees it. Equal paths on two hosts prove nothing, and neither do equal
 * identities: disks cloned from one image have both.
 *
 * @param path absolute, with no symbolic links
 */
public record Directory(Bytes path, Identity identity) {
  /** What tells it from every other on its host. As an expectation, a zero matches anything. */
  public record Identity(long device, long mount, long inode) {
    public static final Identity NONE = new Identity(0, 0, 0);

    /** Returns what all directories on the same mount have in common. */
    public Identity mountOnly() {
      return withInode(0);
    }

    public Identity withInode(long other) {
      return new Identity(device, mount, other);
    }
  }
}
