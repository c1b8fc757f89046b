package org.jobd.daemon.io;

import java.nio.file.attribute.UserPrincipal;

/** Finds the uid of a user that the JDK reports for a file or a socket. */
public final class Users {
  private Users() {}

  /**
   * The JDK has no method for this. On Linux a principal's hash code is its uid, and a test checks
   * that this stays true.
   */
  public static long uid(UserPrincipal user) {
    return Integer.toUnsignedLong(user.hashCode());
  }
}
