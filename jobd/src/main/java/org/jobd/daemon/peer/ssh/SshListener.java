package org.jobd.daemon.peer.ssh;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.security.PublicKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.sshd.client.future.OpenFuture;
import org.apache.sshd.common.AttributeRepository;
import org.apache.sshd.common.channel.Channel;
import org.apache.sshd.common.channel.ChannelFactory;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.signature.Signature;
import org.apache.sshd.common.util.buffer.Buffer;
import org.apache.sshd.core.CoreModuleProperties;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.auth.pubkey.UserAuthPublicKey;
import org.apache.sshd.server.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.server.channel.AbstractServerChannel;
import org.apache.sshd.server.kex.DHGServer;
import org.apache.sshd.server.session.ServerConnectionServiceFactory;
import org.apache.sshd.server.session.ServerSession;
import org.apache.sshd.server.session.ServerUserAuthServiceFactory;
import org.apache.sshd.server.session.SessionFactory;
import org.jobd.daemon.io.Acceptor;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.jobd.daemon.peer.Trust;
import org.jobd.daemon.peer.Wire;
import org.jspecify.annotations.Nullable;

/**
 * The SSH server. It offers one channel type to the hosts in jobd.hosts, and nothing to anyone
 * else.
 */
public final class SshListener {
  private static final int MAX_UNAUTHENTICATED = 256;
  private static final AttributeRepository.AttributeKey<HostKey> VERIFIED_KEY =
      new AttributeRepository.AttributeKey<>();

  private final Ssh ssh;
  private final EventLoop loop;
  private final Supplier<Trust> trust;
  private final BiConsumer<KnownHost, Wire> accepted;
  private final SessionFactory sessions;
  private final Map<SshSocket, EventLoop.Timer> unauthenticated = new HashMap<>();

  /**
   * Listens on a bound socket. The callback gets each host that authenticates and opens a channel.
   */
  public SshListener(
      Ssh ssh,
      ServerSocketChannel socket,
      Supplier<Trust> trust,
      BiConsumer<KnownHost, Wire> accepted)
      throws IOException {
    this.ssh = ssh;
    this.loop = ssh.loop;
    this.trust = trust;
    this.accepted = accepted;

    SshServer server = new SshServer();
    SshSettings.apply(server, ssh.timers);
    server.setKeyExchangeFactories(
        SshSettings.KEY_EXCHANGES.stream().map(DHGServer::newFactory).toList());
    server.setKeyPairProvider(KeyPairProvider.wrap(ssh.keys));
    server.setServiceFactories(
        List.of(ServerUserAuthServiceFactory.INSTANCE, ServerConnectionServiceFactory.INSTANCE));
    server.setUserAuthFactories(List.of(new KeyRecordingAuth()));
    // This runs before the signature has been checked, so it must change nothing.
    server.setPublickeyAuthenticator(
        (name, key, session) ->
            SshSettings.hostKey(key)
                .flatMap(offered -> trust.get().identify(name, offered))
                .isPresent());
    server.setChannelFactories(List.of(new LinkChannelFactory()));
    CoreModuleProperties.SERVER_IDENTIFICATION.set(
        server, SshSettings.SOFTWARE + " " + trust.get().self());
    CoreModuleProperties.MAX_AUTH_REQUESTS.set(server, 4);
    sessions = new SessionFactory(server);
    new Acceptor(loop, socket, this::connected);
  }

  /**
   * Binds the port. This is a separate step so that a port in use is reported before anything else
   * is set up.
   */
  public static ServerSocketChannel bind(Address address) throws IOException {
    InetSocketAddress resolved =
        new InetSocketAddress(InetAddress.getByName(address.host()), address.port());
    try {
      return ServerSocketChannel.open()
          .setOption(StandardSocketOptions.SO_REUSEADDR, true)
          .bind(resolved, 2 * MAX_UNAUTHENTICATED);
    } catch (UnsupportedAddressTypeException e) {
      throw new IOException("this host has no IPv6", e);
    }
  }

  private void connected(SocketChannel channel) throws IOException {
    if (unauthenticated.size() >= MAX_UNAUTHENTICATED) {
      channel.configureBlocking(false);
      channel.write(
          ByteBuffer.wrap(
              "jobd is at its limit of 256 connections that are not yet authenticated\r\n"
                  .getBytes(US_ASCII)));
      channel.close();
      return;
    }
    SshSocket socket = new SshSocket(loop, channel, channel.getRemoteAddress(), sessions);
    socket.open(reason -> cancelHandshakeTimeout(socket));
    unauthenticated.put(
        socket,
        loop.after(
            SshSettings.HANDSHAKE_TIMEOUT_MILLIS,
            () -> socket.abort("it did not authenticate in time")));
  }

  private void cancelHandshakeTimeout(SshSocket socket) {
    EventLoop.Timer deadline = unauthenticated.remove(socket);
    if (deadline != null) {
      deadline.cancel();
    }
  }

  /**
   * Public-key authentication that records the verified key on the session, which MINA does not do.
   */
  private static final class KeyRecordingAuth extends UserAuthPublicKeyFactory {
    @Override
    public UserAuthPublicKey createUserAuth(ServerSession session) {
      return new UserAuthPublicKey(getSignatureFactories()) {
        @Override
        protected boolean verifySignature(
            ServerSession signer,
            String name,
            String algorithm,
            PublicKey key,
            Buffer buffer,
            Signature verifier,
            byte[] signature)
            throws Exception {
          boolean valid =
              super.verifySignature(signer, name, algorithm, key, buffer, verifier, signature);
          if (valid) {
            SshSettings.hostKey(key)
                .ifPresent(verified -> signer.setAttribute(VERIFIED_KEY, verified));
          }
          return valid;
        }
      };
    }
  }

  private final class LinkChannelFactory implements ChannelFactory {
    @Override
    public String getName() {
      return SshWire.CHANNEL_TYPE;
    }

    @Override
    public Channel createChannel(Session session) throws IOException {
      Optional<KnownHost> host =
          Optional.ofNullable(session.getAttribute(VERIFIED_KEY))
              .flatMap(key -> trust.get().identify(session.getUsername(), key));
      if (host.isEmpty() || !unauthenticated.containsKey(SshSocket.of(session))) {
        throw new IOException("no longer trusted, or not this session's first channel");
      }
      return new ServerLinkChannel(host.get());
    }
  }

  private final class ServerLinkChannel extends AbstractServerChannel {
    private final KnownHost host;
    private @Nullable SshWire wire;

    ServerLinkChannel(KnownHost host) {
      super("", List.of(), null);
      this.host = host;
    }

    /**
     * The wire flushes only after this turn of the loop, so its data follows the channel's open
     * confirmation.
     */
    @Override
    protected OpenFuture doInit(Buffer buffer) {
      cancelHandshakeTimeout(SshSocket.of(getSession()));
      wire = new SshWire(ssh, this);
      accepted.accept(host, wire);
      return super.doInit(buffer);
    }

    @Override
    protected void doWriteData(byte[] data, int offset, long length) throws IOException {
      requireNonNull(wire).received(data, offset, (int) length);
    }

    @Override
    protected void doWriteExtendedData(byte[] data, int offset, long length) throws IOException {
      throw new IOException("a link has no stderr");
    }

    @Override
    public void handleWindowAdjust(Buffer buffer) throws IOException {
      super.handleWindowAdjust(buffer);
      requireNonNull(wire).flushSoon();
    }
  }
}
