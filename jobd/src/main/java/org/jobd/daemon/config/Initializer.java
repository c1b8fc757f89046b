package org.jobd.daemon.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.model.Address;
import org.jspecify.annotations.Nullable;

/**
 * Creates a daemon's jobd.conf, jobd.hosts and host_key where they are missing. It never overwrites
 * an existing file.
 */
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
      # Every host listed here can run commands on this one. `jobd init` on a host prints its line.
      # NAME [ADDRESS[:PORT]] [user=ACCOUNT] [ssh-ed25519 KEY]
      """;

  /**
   * The settings to write into a new jobd.conf. No defaults are written, since hosts may share the
   * file.
   */
  public record InitialSettings(
      Optional<String> name, Optional<Address> listen, Optional<String> serviceUser) {
    public static InitialSettings listening(Optional<String> name, Address listen) {
      return new InitialSettings(name, Optional.of(listen), Optional.empty());
    }

    String lines() {
      return line("name", name) + line("listen", listen) + line("service-user", serviceUser);
    }

    private static String line(String key, Optional<?> value) {
      return value.map(set -> key + " = \"" + set + "\"\n").orElse("");
    }

    /** Returns false if an existing jobd.conf contradicts these settings. */
    public boolean matches(Configuration configuration) {
      return name.orElse(configuration.name()).equals(configuration.name())
          && listen.orElse(configuration.listen()).equals(configuration.listen())
          && serviceUser
              .orElse(configuration.settings().serviceUser())
              .equals(configuration.settings().serviceUser());
    }
  }

  private Initializer() {}

  public static Configuration initialize(DaemonPaths paths, InitialSettings initial)
      throws SetupException {
    try {
      if (paths.system()) {
        SystemFiles.requireRoot();
        if (!Files.exists(paths.conf())) {
          SystemFiles.serviceUser(initial.serviceUser.orElse(Settings.DEFAULT_SERVICE_USER));
        }
        SystemFiles.createPublicFolder(paths.config());
      }
      Files.createDirectories(paths.config());
      create(paths.conf(), CONF_HEADER + initial.lines(), "rw-r--r--", paths.config(), null);
      Settings settings = Settings.read(paths);
      UserPrincipal service =
          paths.system() ? SystemFiles.serviceUser(settings.serviceUser()) : null;
      if (service != null) {
        SystemFiles.createStateFolder(paths, service);
      }
      // Root creates no temporary file in the service user's folder, where it could be swapped for
      // a symlink.
      Path temporaryFolder =
          requireNonNull(
              paths.system() && paths.key().startsWith(paths.state())
                  ? paths.state().getParent()
                  : paths.config());
      create(
          paths.key(), PrivateHostKey.generate().toText(), "rw-------", temporaryFolder, service);
      PrivateHostKey privateKey = PrivateHostKey.read(paths);
      Configuration alone =
          new Configuration(
              Configuration.name(settings, List.of(), privateKey.publicKey()),
              privateKey,
              settings,
              List.of());
      create(
          paths.hosts(),
          HOSTS_HEADER + alone.hostsLine() + "\n",
          "rw-r--r--",
          paths.config(),
          null);
    } catch (IOException e) {
      throw SetupException.cannot("write in " + paths.config(), e);
    }
    return Configuration.read(paths);
  }

  /**
   * Creates a file atomically unless it exists, even if hosts that share a home directory race to
   * do so.
   */
  private static void create(
      Path file, String text, String mode, Path temporaryFolder, @Nullable UserPrincipal owner)
      throws IOException {
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    Path temporary = Files.createTempFile(temporaryFolder, ".new-", "");
    try {
      Files.writeString(temporary, text, StandardOpenOption.SYNC);
      Files.setPosixFilePermissions(temporary, PosixFilePermissions.fromString(mode));
      if (owner != null) {
        SystemFiles.setOwner(temporary, owner);
      }
      Files.createLink(file, temporary);
    } catch (FileAlreadyExistsException expected) {
      // Another process created the file first, and its file is kept.
    } finally {
      Files.delete(temporary);
    }
  }

  /** Adds a line to jobd.hosts. Throws, and changes nothing, if the file would be invalid. */
  public static void append(DaemonPaths paths, String line) throws SetupException {
    String before = TrustedFile.readText(paths.hosts(), paths);
    String added = (before.isEmpty() || before.endsWith("\n") ? "" : "\n") + line + "\n";
    HostsFile.parse(paths.hosts(), before + added, PrivateHostKey.read(paths).publicKey());
    try {
      if (Files.readString(paths.hosts(), ISO_8859_1).contains("\0")) {
        throw new SetupException(
            paths.hosts() + " is in UTF-16; save it as UTF-8, or add this line yourself: " + line);
      }
      Files.writeString(paths.hosts(), added, StandardOpenOption.APPEND, StandardOpenOption.SYNC);
    } catch (IOException e) {
      throw SetupException.cannot("write " + paths.hosts(), e);
    }
  }
}
