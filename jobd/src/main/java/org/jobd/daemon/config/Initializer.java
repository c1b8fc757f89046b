package org.jobd.daemon.config;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.Address;

/** Writes those of a daemon's three files that are missing, and never touches one that is there. */
public final class Initializer {
  private static final String CONF_HEADER =
      """
      # What this host offers. Check your changes with `jobd check`.
      #
      # slots = 8                          # jobs at once; by default, one a CPU
      # types.link { slots = 1, memory = 2G }

      """;

  private static final String HOSTS_HEADER =
      """
      # Every host here can run commands as you. `jobd init` on a host prints its line.
      # NAME [ADDRESS[:PORT]] [ssh-ed25519 KEY]
      """;

  private Initializer() {}

  /** The name and the address go into a new jobd.conf only if given, since hosts may share it. */
  public static Setup initialize(Layout layout, Optional<String> name, Optional<Address> listen)
      throws SetupException {
    try {
      Files.createDirectories(layout.config());
      create(layout.key(), Identity.generate().toText(), "rw-------");
      create(
          layout.conf(),
          CONF_HEADER
              + name.map(set -> "name = \"" + set + "\"\n").orElse("")
              + listen.map(set -> "listen = \"" + set + "\"\n").orElse(""),
          "rw-r--r--");
      Settings settings = Settings.parse(layout.conf(), TrustedFile.readText(layout.conf()));
      Identity identity = Identity.read(layout.key());
      Setup alone =
          new Setup(
              Setup.name(settings, List.of(), identity.publicKey()), identity, settings, List.of());
      create(layout.hosts(), HOSTS_HEADER + alone.line() + "\n", "rw-r--r--");
    } catch (IOException e) {
      throw SetupException.cannot("write in " + layout.config(), e);
    }
    return Setup.read(layout);
  }

  /** The file appears whole or not at all, also when hosts that share a home do this at once. */
  private static void create(Path file, String text, String mode) throws IOException {
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    Path draft = Files.createTempFile(file.getParent(), ".new-", "");
    try {
      Files.writeString(draft, text, StandardOpenOption.SYNC);
      Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString(mode));
      Files.createLink(file, draft);
    } catch (FileAlreadyExistsException expected) {
      // Another was quicker, and its file stands.
    } finally {
      Files.delete(draft);
    }
  }
}
