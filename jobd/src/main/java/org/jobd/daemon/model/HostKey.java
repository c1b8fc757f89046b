package org.jobd.daemon.model;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;

/**
 * An Ed25519 public key.
 *
 * @param base64 as in OpenSSH's files
 */
public record HostKey(String base64) {
  public static final String TYPE = "ssh-ed25519";

  private static final int POINT_BYTES = 32;
  private static final byte[] PREFIX = ("\0\0\0\13" + TYPE + "\0\0\0\40").getBytes(US_ASCII);

  /** Takes the key's 32 bytes. */
  public static HostKey ofPoint(byte[] point) {
    return ofBlob(ByteBuffer.allocate(PREFIX.length + point.length).put(PREFIX).put(point).array());
  }

  /**
   * Takes a key in SSH's own encoding.
   *
   * @throws IllegalArgumentException if it is not a whole Ed25519 key
   */
  public static HostKey ofBlob(byte[] blob) {
    if (blob.length != PREFIX.length + POINT_BYTES
        || !Arrays.equals(blob, 0, PREFIX.length, PREFIX, 0, PREFIX.length)) {
      throw new IllegalArgumentException("not an Ed25519 key");
    }
    return new HostKey(Base64.getEncoder().encodeToString(blob));
  }

  public byte[] point() {
    return Arrays.copyOfRange(
        Base64.getDecoder().decode(base64), PREFIX.length, PREFIX.length + POINT_BYTES);
  }

  /** Returns what {@code ssh-keygen -l} prints. */
  public String fingerprint() {
    try {
      byte[] digest =
          MessageDigest.getInstance("SHA-256").digest(Base64.getDecoder().decode(base64));
      return "SHA256:" + Base64.getEncoder().withoutPadding().encodeToString(digest);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }

  @Override
  public String toString() {
    return TYPE + " " + base64;
  }
}
