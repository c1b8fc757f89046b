package org.jobd.daemon.io;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;

/** Finds the uid of this process, or of a user that the JDK reports for a file or a socket. */
public final class Users {
  private Users() {}

  /** The JDK's UnixSystem is no use here: on Java 17 it gives 0 for a user with no passwd entry. */
  public static long ownUid() {
    try {
      return uid(Files.getOwner(Path.of("/proc/self")));
    } catch (IOException e) {
      throw new UncheckedIOException("jobd needs /proc; mount it", e);
    }
  }

  /**
   * The JDK has no method for this. On Linux a principal's hash code is its uid, and a test checks
   * that this stays true.
   */
  public static long uid(UserPrincipal user) {
    return Integer.toUnsignedLong(user.hashCode());
  }
}
