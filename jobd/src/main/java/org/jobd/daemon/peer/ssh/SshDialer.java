package org.jobd.daemon.peer.ssh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.security.PublicKey;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.client.channel.AbstractClientChannel;
import org.apache.sshd.client.kex.DHGClient;
import org.apache.sshd.client.session.ClientConnectionServiceFactory;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.client.session.ClientUserAuthServiceFactory;
import org.apache.sshd.client.session.SessionFactory;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.common.session.ConnectionService;
import org.apache.sshd.common.util.buffer.Buffer;
import org.apache.sshd.core.CoreModuleProperties;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.jobd.daemon.peer.Transport;
import org.jobd.daemon.peer.Wire;
import org.jspecify.annotations.Nullable;

/**
 * The SSH client. It accepts only the key that jobd.hosts lists for a host, and authenticates only
 * with this host's key.
 */
public final class SshDialer implements Transport {
  /**
   * The timeout is short because redialling finds a recovered host sooner than TCP's own retries
   * do.
   */
  private static final long CONNECT_TIMEOUT_MILLIS = 2500;

  private static final String NOT_JOBD = "it is an SSH server, but not a jobd";

  private final Ssh ssh;
  private final EventLoop loop;
  private final String self;
  private final SessionFactory sessions;

  public SshDialer(Ssh ssh, String self) {
    this.ssh = ssh;
    this.loop = ssh.loop;
    this.self = self;
    SshClient client = client(ssh.timers);
    client.setKeyIdentityProvider(KeyIdentityProvider.wrapKeyPairs(ssh.keys));
    sessions = new SessionFactory(client);
  }

  /** Returns a client that has no key yet. */
  static SshClient client(ScheduledExecutorService timers) {
    SshClient client = new SshClient();
    SshSettings.apply(client, timers);
    client.setKeyExchangeFactories(
        SshSettings.KEY_EXCHANGES.stream().map(DHGClient::newFactory).toList());
    client.setServiceFactories(
        List.of(ClientUserAuthServiceFactory.INSTANCE, ClientConnectionServiceFactory.INSTANCE));
    client.setUserAuthFactories(List.of(UserAuthPublicKeyFactory.INSTANCE));
    CoreModuleProperties.CLIENT_IDENTIFICATION.set(client, SshSettings.SOFTWARE);
    return client;
  }

  @Override
  public Runnable dial(KnownHost host, Consumer<Wire> opened, Consumer<String> failed) {
    DialAttempt attempt = new DialAttempt(host, opened, failed);
    String name = host.address().host();
    loop.offload(
        () -> InetAddress.getAllByName(name),
        attempt::connect,
        e -> attempt.fail("cannot look up " + name + "; give its address in jobd.hosts"));
    return attempt::cancel;
  }

  /** One attempt to connect, from the name lookup until the channel is open. */
  private final class DialAttempt {
    private final KnownHost host;
    private final Consumer<Wire> opened;
    private final Consumer<String> failed;
    private @Nullable SshSocket socket;
    private boolean finished;

    DialAttempt(KnownHost host, Consumer<Wire> opened, Consumer<String> failed) {
      this.host = host;
      this.opened = opened;
      this.failed = failed;
    }

    /** Picks one address at random, so that repeated attempts eventually try them all. */
    void connect(InetAddress[] addresses) {
      if (finished) {
        return;
      }
      InetAddress chosen = addresses[ThreadLocalRandom.current().nextInt(addresses.length)];
      InetSocketAddress address = new InetSocketAddress(chosen, host.address().port());
      try {
        SshSocket dialled = SshSocket.dial(loop, address, sessions);
        socket = dialled;
        authenticate((ClientSession) dialled.open(this::closed));
        loop.after(
            CONNECT_TIMEOUT_MILLIS,
            () -> failUnless(dialled.isConnected(), "no answer at its address"));
        loop.after(
            SshSettings.HANDSHAKE_TIMEOUT_MILLIS,
            () -> fail("it took the connection but does not answer"));
      } catch (IOException e) {
        String reason = String.valueOf(e.getMessage());
        fail(e instanceof SocketException ? reason.toLowerCase(Locale.ROOT) : reason);
      }
    }

    private void authenticate(ClientSession session) throws IOException {
      session.setUsername(self);
      session.setServerKeyVerifier((unused, address, key) -> verify(session, key));
      session
          .auth()
          .addListener(
              auth ->
                  loop.soon(
                      () -> {
                        if (auth.isSuccess()) {
                          openChannel(session);
                        } else if (session.isOpen()) {
                          fail(
                              session.getServerVersion().contains(SshSettings.SOFTWARE)
                                  ? "we are not in its jobd.hosts, or not with our key; add the line that `jobd init` prints here"
                                  : NOT_JOBD);
                        }
                      }));
    }

    private boolean verify(ClientSession session, PublicKey key) {
      Optional<HostKey> shown = SshSettings.hostKey(key);
      boolean listed = shown.equals(Optional.of(host.key()));
      if (!listed) {
        SshSocket.of(session)
            .abort(
                "its key differs from the one in jobd.hosts: it has "
                    + shown.map(HostKey::fingerprint).orElse("another type"));
      }
      return listed;
    }

    private void openChannel(ClientSession session) {
      ClientLinkChannel channel = new ClientLinkChannel();
      try {
        session.getService(ConnectionService.class).registerChannel(channel);
        channel.open().addListener(open -> loop.soon(() -> failUnless(open.isOpened(), NOT_JOBD)));
      } catch (IOException | RuntimeException e) {
        fail("SSH failed: " + e.getMessage());
      }
    }

    private void closed(String reason) {
      fail(reason.equals("connection refused") ? reason + "; is jobd running there?" : reason);
    }

    private void failUnless(boolean ok, String reason) {
      if (!ok) {
        fail(reason);
      }
    }

    void fail(String reason) {
      if (!finished) {
        cancel();
        failed.accept(reason);
      }
    }

    void cancel() {
      finished = true;
      if (socket != null) {
        socket.abort("given up");
      }
    }

    private final class ClientLinkChannel extends AbstractClientChannel {
      private @Nullable SshWire wire;

      ClientLinkChannel() {
        super(SshWire.CHANNEL_TYPE);
      }

      @Override
      protected void doOpen() throws IOException {
        if (finished) {
          throw new IOException("given up");
        }
        finished = true;
        wire = new SshWire(ssh, this);
        DialAttempt.this.opened.accept(wire);
      }

      @Override
      protected void doWriteData(byte[] data, int offset, long length) throws IOException {
        requireNonNull(wire).received(data, offset, (int) length);
      }

      @Override
      public void handleWindowAdjust(Buffer buffer) throws IOException {
        super.handleWindowAdjust(buffer);
        requireNonNull(wire).flushSoon();
      }
    }
  }
}
