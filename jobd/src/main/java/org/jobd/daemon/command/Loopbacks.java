package org.jobd.daemon.command;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.core.Address;
import org.jobd.daemon.peer.ssh.SshListener;

/** Finds ports on the loopback address that nothing listens on. */
final class Loopbacks {
  /** Above the usual services, and below the ports that outgoing connections take. */
  private static final int FIRST = 20_000;

  private static final int END = 32_000;

  private Loopbacks() {}

  static Address preferringDefault() throws SetupException {
    return isFree(Address.DEFAULT_PORT) ? at(Address.DEFAULT_PORT) : free(1).get(0);
  }

  static List<Address> free(int count) throws SetupException {
    List<Address> found =
        new Random()
            .ints(1000, FIRST, END)
            .distinct()
            .filter(Loopbacks::isFree)
            .limit(count)
            .mapToObj(Loopbacks::at)
            .toList();
    if (found.size() < count) {
      throw new SetupException(
          "cannot listen on 127.0.0.1; check that the loopback interface is up");
    }
    return found;
  }

  private static Address at(int port) {
    return new Address("127.0.0.1", port);
  }

  private static boolean isFree(int port) {
    try {
      SshListener.bind(at(port)).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
