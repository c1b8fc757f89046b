package org.jobd.tests;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.jobd.daemon.core.Address;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * For tests whose daemons choose their own port. Two that are set up at once would both find the
 * default free, and one would then fail to start; with it taken, each picks a port at random.
 */
final class DefaultPortTaken implements BeforeAllCallback {
  /** Kept until this JVM ends, since the other JVM's tests rely on it too. */
  private static ServerSocket held;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    take();
  }

  private static void take() throws IOException {
    try {
      if (held == null) {
        held = new ServerSocket(Address.DEFAULT_PORT, 1, InetAddress.getLoopbackAddress());
      }
    } catch (BindException expected) {
      // It is taken already.
    }
  }
}
