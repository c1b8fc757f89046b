package org.jobd.daemon.command;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.core.Address;
import org.jobd.daemon.peer.ssh.SshListener;

/** Finds ports that nothing listens on. */
final class Ports {
  static final String LOOPBACK = "127.0.0.1";
  static final String EVERY = "0.0.0.0";

  /** Above the usual services, and below the ports that outgoing connections take. */
  private static final int FIRST = 20_000;

  private static final int END = 32_000;

  private Ports() {}

  static Address preferringDefault(String host) throws SetupException {
    Address usual = new Address(host, Address.DEFAULT_PORT);
    return isFree(usual) ? usual : free(host, 1).get(0);
  }

  static List<Address> free(String host, int count) throws SetupException {
    List<Address> found =
        new Random()
            .ints(1000, FIRST, END)
            .distinct()
            .mapToObj(port -> new Address(host, port))
            .filter(Ports::isFree)
            .limit(count)
            .toList();
    if (found.size() < count) {
      throw new SetupException(
          "cannot listen on " + host + "; check that the loopback interface is up");
    }
    return found;
  }

  static boolean isFree(Address address) {
    try {
      SshListener.bind(address).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
