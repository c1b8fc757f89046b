package org.jobd.daemon.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** Reads a file that decides who may run commands here, so nobody else may be able to change it. */
final class TrustedFile {
  private static final int MAX_BYTES = 4 << 20;
  private static final int OTHERS_WRITE = 0022;
  private static final int OTHERS_ANY = 0077;

  private TrustedFile() {}

  /** Returns the text, with LF for every kind of line end and no byte order mark. */
  static String readText(Path file) throws SetupException {
    return decode(read(file, OTHERS_WRITE, "others can write it; run: chmod go-w "));
  }

  static String readSecret(Path file) throws SetupException {
    return decode(read(file, OTHERS_ANY, "others can read or write it; run: chmod 600 "));
  }

  static String decode(byte[] bytes) {
    boolean utf16 =
        bytes.length >= 2
            && ((bytes[0] == -1 && bytes[1] == -2) || (bytes[0] == -2 && bytes[1] == -1));
    // Joining files leaves marks in the middle, and pasting from a page leaves no-break spaces.
    return new String(bytes, utf16 ? UTF_16 : UTF_8)
        .replace("\uFEFF", "")
        .replace('\u00A0', ' ')
        .replaceAll("\r\n?", "\n");
  }

  private static byte[] read(Path file, int forbiddenBits, String complaint) throws SetupException {
    try {
      Map<String, Object> facts = Files.readAttributes(file, "unix:mode,uid,isRegularFile");
      int owner = (Integer) requireNonNull(facts.get("uid"));
      if (!Objects.equals(facts.get("isRegularFile"), true)) {
        throw new SetupException(file + " is not a plain file; move it away and run `jobd init`");
      }
      if (owner != 0 && Integer.toUnsignedLong(owner) != new UnixSystem().getUid()) {
        throw new SetupException(file + " belongs to another user; make it yours with chown");
      }
      if (((Integer) requireNonNull(facts.get("mode")) & forbiddenBits) != 0) {
        throw new SetupException(file + " is refused because " + complaint + file);
      }
      try (InputStream in = Files.newInputStream(file)) {
        byte[] bytes = in.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
          throw new SetupException(file + " is over the limit of 4 MiB; make it smaller");
        }
        return bytes;
      }
    } catch (NoSuchFileException e) {
      throw new SetupException(file + " does not exist; `jobd init` makes it");
    } catch (IOException e) {
      throw SetupException.cannot("read " + file, e);
    }
  }
}
