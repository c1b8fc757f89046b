package org.jobd.jsh.process;

import org.jobd.jsh.text.Bytes;

/**
 * A directory as one host sees it. Neither equal paths nor equal identities prove that two hosts
 * share a directory: disks cloned from one image have both.
 *
 * @param path absolute, with no symbolic links
 */
public record Directory(Bytes path, Identity identity) {
  /**
   * Distinguishes a directory from every other on its host. In an expected identity, a zero field
   * matches any value.
   */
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
