package org.jobd.daemon.config;

import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Base64;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.util.OpenSSHPrivateKeyUtil;
import org.jobd.daemon.model.HostKey;

/** This host's private key, kept in host_key in OpenSSH's format. */
public final class PrivateHostKey {
  private static final String BEGIN = "-----BEGIN OPENSSH PRIVATE KEY-----";
  private static final String END = "-----END OPENSSH PRIVATE KEY-----";

  private final Ed25519PrivateKeyParameters key;
  private final HostKey publicKey;

  private PrivateHostKey(Ed25519PrivateKeyParameters key) {
    this.key = key;
    this.publicKey = HostKey.ofPoint(key.generatePublicKey().getEncoded());
  }

  public static PrivateHostKey generate() {
    return new PrivateHostKey(new Ed25519PrivateKeyParameters(new SecureRandom()));
  }

  static PrivateHostKey read(DaemonPaths paths) throws SetupException {
    Path file = paths.key();
    String text = TrustedFile.readSecret(file, paths);
    int begin = text.indexOf(BEGIN);
    int end = text.indexOf(END);
    String cause = "it is not an Ed25519 private key in OpenSSH's format";
    try {
      if (begin >= 0
          && end > begin
          && OpenSSHPrivateKeyUtil.parsePrivateKeyBlob(
                  Base64.getMimeDecoder().decode(text.substring(begin + BEGIN.length(), end)))
              instanceof Ed25519PrivateKeyParameters key) {
        return new PrivateHostKey(key);
      }
    } catch (RuntimeException e) {
      cause = "it is damaged, or has a passphrase";
    }
    throw new SetupException(
        "cannot use "
            + file
            + ": "
            + cause
            + "; restore it, or move it away and run `jobd init` for a new one");
  }

  String toText() throws IOException {
    Base64.Encoder lines = Base64.getMimeEncoder(68, new byte[] {'\n'});
    return BEGIN
        + "\n"
        + lines.encodeToString(OpenSSHPrivateKeyUtil.encodePrivateKey(key))
        + "\n"
        + END
        + "\n";
  }

  public byte[] seed() {
    return key.getEncoded();
  }

  public HostKey publicKey() {
    return publicKey;
  }
}
