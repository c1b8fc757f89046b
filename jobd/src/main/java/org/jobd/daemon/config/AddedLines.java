package org.jobd.daemon.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The lines of jobd.hosts that {@code jobd up} manages. Each ends in a comment that marks it; all
 * other lines are left alone.
 */
public record AddedLines(DaemonPaths paths, String option) {
  private String marker() {
    return " # from `jobd up " + option + "`";
  }

  /** Returns the marked lines, without the marker, by host name. */
  public Map<String, String> read() throws SetupException {
    Map<String, String> lines = new LinkedHashMap<>();
    TrustedFile.readText(paths.hosts(), paths)
        .lines()
        .filter(line -> line.endsWith(marker()))
        .forEach(
            line ->
                lines.put(
                    line.substring(0, line.indexOf(' ')),
                    line.substring(0, line.length() - marker().length())));
    return lines;
  }

  /**
   * Atomically replaces the marked lines. Throws, and changes nothing, if the file would be
   * invalid.
   */
  public void replace(Collection<String> lines) throws SetupException {
    try {
      Path file = paths.hosts().toRealPath();
      String others =
          Files.readString(file, ISO_8859_1)
              .replaceAll("[^\\r\\n]*" + Pattern.quote(marker()) + "(\\r?\\n|\\z)", "");
      if (others.contains("\0")) {
        throw new SetupException(file + " is in UTF-16; save it as UTF-8");
      }
      String text =
          others
              + (others.isEmpty() || others.endsWith("\n") ? "" : "\n")
              + lines.stream().map(line -> line + marker() + "\n").collect(joining());
      HostsFile.parse(
          file,
          TrustedFile.decode(text.getBytes(ISO_8859_1)),
          PrivateHostKey.read(paths).publicKey());
      Path temporary = Files.createTempFile(requireNonNull(file.getParent()), ".new-", "");
      Files.writeString(temporary, text, ISO_8859_1, StandardOpenOption.SYNC);
      Files.move(
          Files.setPosixFilePermissions(temporary, Files.getPosixFilePermissions(file)),
          file,
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw SetupException.cannot("write " + paths.hosts(), e);
    }
  }
}
