package org.jobd.daemon.io;

import java.nio.file.attribute.UserPrincipal;

/** The users that the JDK finds behind files and sockets. */
public final class Users {
  private Users() {}

  /**
   * The JDK has no method for this. On Linux a user's hash code is the uid, and a test holds it so.
   */
  public static long uid(UserPrincipal user) {
    return Integer.toUnsignedLong(user.hashCode());
  }
}
