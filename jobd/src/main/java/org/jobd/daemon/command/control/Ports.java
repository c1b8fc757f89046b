package org.jobd.daemon.command.control;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.peer.ssh.SshListener;

/**
 * Finds TCP ports that nothing listens on, and that no other jobd has chosen. A daemon starts to
 * listen only some time after its port is chosen, so the choosing process reserves the port by
 * holding the UDP port of the same number until it exits.
 */
public final class Ports {
  public static final String LOOPBACK = "127.0.0.1";
  public static final String WILDCARD = "0.0.0.0";

  /**
   * The range is above the usual services, and below the ephemeral ports of outgoing connections.
   */
  private static final int RANGE_START = 20_000;

  private static final int RANGE_END = 32_000;

  /** The UDP sockets that reserve the chosen ports. They are never closed. */
  private static final List<DatagramChannel> CLAIMS = new ArrayList<>();

  private Ports() {}

  public static Address preferringDefault(String host) throws SetupException {
    Address usual = new Address(host, Address.DEFAULT_PORT);
    return claim(usual) ? usual : findFree(host, 1).get(0);
  }

  public static List<Address> findFree(String host, int count) throws SetupException {
    List<Address> found =
        new Random()
            .ints(1000, RANGE_START, RANGE_END)
            .distinct()
            .mapToObj(port -> new Address(host, port))
            .filter(Ports::claim)
            .limit(count)
            .toList();
    if (found.size() < count) {
      throw new SetupException(
          "cannot listen on " + host + "; check that the loopback interface is up");
    }
    return found;
  }

  /**
   * Reserves a port if it is free. The UDP port is bound before the TCP port is tested, since the
   * previous holder may have just started a daemon there.
   */
  private static boolean claim(Address address) {
    try {
      DatagramChannel claim = DatagramChannel.open();
      try {
        claim.bind(new InetSocketAddress(address.port()));
        if (isFree(address)) {
          CLAIMS.add(claim);
          return true;
        }
        return false;
      } finally {
        if (!CLAIMS.contains(claim)) {
          claim.close();
        }
      }
    } catch (IOException e) {
      return false;
    }
  }

  public static boolean isFree(Address address) {
    try {
      SshListener.bind(address).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
