package org.jobd.daemon.peer.ssh;

import org.apache.sshd.common.cipher.BuiltinCiphers;
import org.apache.sshd.common.cipher.Cipher;

/**
 * Has the JVM compile AES-GCM before a job needs it. Only the optimizing compiler uses the CPU's
 * AES instructions, and it compiles a method only after some thousands of calls, whatever their
 * size. Until then the cipher is a hundred times slower, so this class makes those calls with small
 * packets.
 */
final class CipherWarmer {
  private static final int PACKETS = 12_000;
  private static final int LENGTH_BYTES = 4;

  private CipherWarmer() {}

  static void run() {
    try {
      Cipher encrypt = cipher(Cipher.Mode.Encrypt);
      Cipher decrypt = cipher(Cipher.Mode.Decrypt);
      byte[] packet = new byte[1024];
      for (int i = 0; i < PACKETS; i++) {
        int length = 16 * (1 + i % 4);
        encrypt.updateWithAAD(packet, 0, LENGTH_BYTES, length);
        decrypt.updateWithAAD(packet, 0, LENGTH_BYTES, length);
      }
    } catch (Exception e) {
      throw new IllegalStateException("this JVM has no AES-GCM", e);
    }
  }

  private static Cipher cipher(Cipher.Mode mode) throws Exception {
    Cipher cipher = BuiltinCiphers.aes128gcm.create();
    cipher.init(mode, new byte[cipher.getKdfSize()], new byte[cipher.getIVSize()]);
    return cipher;
  }
}
