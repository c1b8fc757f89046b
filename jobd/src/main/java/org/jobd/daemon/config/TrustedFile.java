package org.jobd.daemon.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Predicate;
import org.jobd.daemon.io.Users;

/**
 * Reads a file that decides who may run commands here, and refuses the file if another user could
 * change it.
 */
final class TrustedFile {
  private static final int MAX_BYTES = 4 << 20;
  private static final int OTHERS_WRITE = 0022;
  private static final int OTHERS_ANY = 0077;
  private static final int STICKY = 01000;

  private record Stat(long owner, int mode) {
    static Stat of(Path file) throws IOException {
      Map<String, Object> facts = Files.readAttributes(file, "unix:mode,uid");
      return new Stat(
          Integer.toUnsignedLong((Integer) requireNonNull(facts.get("uid"))),
          (Integer) requireNonNull(facts.get("mode")));
    }
  }

  private TrustedFile() {}

  /** Returns the text, with LF for every kind of line end and no byte order mark. */
  static String readText(Path file, DaemonPaths paths) throws SetupException {
    if (paths.system() && Files.exists(file)) {
      requireOnlyRootCanWrite(paths.config());
    }
    long self = paths.system() ? 0 : Users.ownUid();
    return decode(
        read(
            file,
            owner -> owner == 0 || owner == self,
            OTHERS_WRITE,
            "others can write it; run: chmod go-w "));
  }

  /**
   * Reads a file that only its owner may access. For a system daemon the owner is not checked,
   * because root also reads the service user's key.
   */
  static String readSecret(Path file, DaemonPaths paths) throws SetupException {
    long self = Users.ownUid();
    return decode(
        read(
            file,
            owner -> owner == 0 || owner == self || paths.system(),
            OTHERS_ANY,
            "others can read or write it; run: chmod 600 "));
  }

  /**
   * Throws unless only root can write the folder and its ancestors. Anyone who can write one of
   * them can replace the files in the folder.
   */
  static void requireOnlyRootCanWrite(Path folder) throws SetupException {
    try {
      for (Path above = folder.toRealPath(); above != null; above = above.getParent()) {
        Stat stat = Stat.of(above);
        if (stat.owner != 0 || ((stat.mode & OTHERS_WRITE) != 0 && (stat.mode & STICKY) == 0)) {
          throw new SetupException(
              above
                  + " can be changed by others than root, so --system cannot trust what is in it; use chown and chmod go-w");
        }
      }
    } catch (IOException e) {
      throw SetupException.cannot("read " + folder, e);
    }
  }

  static String decode(byte[] bytes) {
    boolean utf16 =
        bytes.length >= 2
            && ((bytes[0] == -1 && bytes[1] == -2) || (bytes[0] == -2 && bytes[1] == -1));
    // Concatenating files leaves byte order marks in the middle, and pasting from a web page leaves
    // no-break spaces.
    return new String(bytes, utf16 ? UTF_16 : UTF_8)
        .replace("\uFEFF", "")
        .replace('\u00A0', ' ')
        .replaceAll("\r\n?", "\n");
  }

  private static byte[] read(Path file, Predicate<Long> trusted, int forbiddenBits, String error)
      throws SetupException {
    try {
      Stat stat = Stat.of(file);
      if (!Files.isRegularFile(file)) {
        throw new SetupException(file + " is not a plain file; move it away and run `jobd init`");
      }
      if (!trusted.test(stat.owner)) {
        throw new SetupException(
            file + " belongs to another user, who could write it; change that with chown");
      }
      if ((stat.mode & forbiddenBits) != 0) {
        throw new SetupException(file + " is refused because " + error + file);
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
