package org.jobd.daemon.peer.ssh;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.client.session.SessionFactory;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.text.HostNames;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a daemon's name and public key, like ssh-keyscan. Neither is verified; the user must do
 * that.
 */
public final class KeyScan {
  private final EventLoop loop = new EventLoop();
  private @Nullable KnownHost found;
  private String error = "it does not answer";

  private KeyScan() throws IOException {}

  public static KnownHost fetch(Address address) throws IOException {
    return new KeyScan().run(address);
  }

  private KnownHost run(Address address) throws IOException {
    SshClient client = SshDialer.client(Ssh.newTimers());
    client.setServerKeyVerifier(
        (session, unused, key) -> {
          SshSettings.hostKey(key).ifPresent(shown -> recordKey(session, address, shown));
          loop.stop();
          return false;
        });
    InetSocketAddress resolved = new InetSocketAddress(address.host(), address.port());
    if (resolved.isUnresolved()) {
      throw new IOException("no such host; give its address");
    }
    SshSocket.dial(loop, resolved, new SessionFactory(client))
        .open(
            reason -> {
              error = loop.isStopped() ? error : reason + "; is jobd running there?";
              loop.stop();
            });
    loop.after(SshSettings.HANDSHAKE_TIMEOUT_MILLIS, loop::stop);
    loop.run();
    if (found == null) {
      throw new IOException(error);
    }
    return found;
  }

  private void recordKey(ClientSession session, Address address, HostKey key) {
    String prefix = "SSH-2.0-" + SshSettings.SOFTWARE + " ";
    String version = session.getServerVersion();
    error =
        "it is an SSH server, but not a jobd; jobd's port is "
            + Address.DEFAULT_PORT
            + " by default";
    if (version.startsWith(prefix)) {
      found =
          new KnownHost(HostNames.normalize(version.substring(prefix.length())), address, key, "");
    }
  }
}
