package org.jobd.daemon.peer.ssh;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.PublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.sshd.common.cipher.BuiltinCiphers;
import org.apache.sshd.common.compression.BuiltinCompressions;
import org.apache.sshd.common.helpers.AbstractFactoryManager;
import org.apache.sshd.common.kex.BuiltinDHFactories;
import org.apache.sshd.common.kex.DHFactory;
import org.apache.sshd.common.mac.BuiltinMacs;
import org.apache.sshd.common.random.JceRandomFactory;
import org.apache.sshd.common.random.SingletonRandomFactory;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.SessionListener;
import org.apache.sshd.common.signature.BuiltinSignatures;
import org.apache.sshd.common.util.buffer.ByteArrayBuffer;
import org.apache.sshd.common.util.security.SecurityUtils;
import org.apache.sshd.core.CoreModuleProperties;
import org.jobd.daemon.model.HostKey;

/** The algorithms, limits and key formats that the SSH client and server share. */
final class SshSettings {
  /**
   * The software name in the SSH identification line. A server appends its host name, for {@code
   * jobd trust}.
   */
  static final String SOFTWARE = "jobd";

  /** The time allowed from connecting until the channel is open. */
  static final long HANDSHAKE_TIMEOUT_MILLIS = 10_000;

  static final int PACKET_BYTES = 128 << 10;

  static final List<DHFactory> KEY_EXCHANGES =
      List.of(BuiltinDHFactories.curve25519, BuiltinDHFactories.curve25519_libssh);

  /** What precedes an Ed25519 seed in PKCS #8. */
  private static final String PKCS8_PREFIX = "302e020100300506032b657004220420";

  private SshSettings() {}

  static void apply(AbstractFactoryManager manager, ScheduledExecutorService timers) {
    manager.setCipherFactories(List.of(BuiltinCiphers.aes128gcm, BuiltinCiphers.aes256gcm));
    manager.setMacFactories(List.of(BuiltinMacs.hmacsha256etm));
    manager.setSignatureFactories(List.of(BuiltinSignatures.ed25519));
    manager.setCompressionFactories(List.of(BuiltinCompressions.none));
    manager.setRandomFactory(new SingletonRandomFactory(JceRandomFactory.INSTANCE));
    manager.setScheduledExecutorService(timers);
    // Jobs have their own flow control, so the SSH window only has to be too large to matter.
    CoreModuleProperties.WINDOW_SIZE.set(manager, 16L << 20);
    CoreModuleProperties.MAX_PACKET_SIZE.set(manager, (long) PACKET_BYTES);
    CoreModuleProperties.IGNORE_MESSAGE_SIZE.set(manager, 0);
    CoreModuleProperties.MAX_CONCURRENT_CHANNELS.set(manager, 1);
    CoreModuleProperties.REKEY_BYTES_LIMIT.set(manager, Long.getLong("jobd.rekeyBytes", 1L << 30));
    manager.addSessionListener(
        new SessionListener() {
          @Override
          public void sessionException(Session session, Throwable cause) {
            SshSocket.of(session).setCloseReason("SSH failed: " + cause.getMessage());
          }
        });
  }

  static KeyPair keyPair(byte[] seed, HostKey key) throws IOException {
    byte[] prefix = HexFormat.of().parseHex(PKCS8_PREFIX);
    byte[] encoded = ByteBuffer.allocate(prefix.length + seed.length).put(prefix).put(seed).array();
    try {
      KeyFactory factory = SecurityUtils.getKeyFactory(SecurityUtils.ED25519);
      return new KeyPair(
          SecurityUtils.generateEDDSAPublicKey(HostKey.TYPE, key.point()),
          factory.generatePrivate(new PKCS8EncodedKeySpec(encoded)));
    } catch (GeneralSecurityException e) {
      throw new IOException("the host key cannot be used: " + e.getMessage(), e);
    }
  }

  /** Converts an Ed25519 key. Returns empty for a key of another type. */
  static Optional<HostKey> hostKey(PublicKey key) {
    ByteArrayBuffer blob = new ByteArrayBuffer();
    blob.putRawPublicKey(key);
    try {
      return Optional.of(HostKey.ofBlob(blob.getCompactData()));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}
