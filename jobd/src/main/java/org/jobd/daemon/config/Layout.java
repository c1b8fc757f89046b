package org.jobd.daemon.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Where one daemon's files are. connect.c finds the personal socket by the same rule.
 *
 * @param config holds jobd.conf, jobd.hosts and host_key, and may be shared between hosts
 * @param state is this host's alone
 */
public record Layout(Path config, Path state, Path socket) {
  /** The JDK's limit, which is one below Linux's. */
  private static final int MAX_SOCKET_BYTES = 106;

  public static Layout inDirectory(Path directory) {
    Path root = directory.toAbsolutePath().normalize();
    return new Layout(root, root.resolve("state"), root.resolve("jobd.sock"));
  }

  /**
   * The socket is not in XDG_RUNTIME_DIR, because that is removed when its user logs out, and is
   * not set for cron or for every ssh login.
   */
  public static Layout personal(Map<String, String> environment, String hostName)
      throws SetupException {
    Path state = xdg(environment, "XDG_STATE_HOME", ".local/state").resolve(hostName);
    return new Layout(
        xdg(environment, "XDG_CONFIG_HOME", ".config"), state, state.resolve("jobd.sock"));
  }

  private static Path xdg(Map<String, String> environment, String variable, String underHome)
      throws SetupException {
    String set = environment.getOrDefault(variable, "");
    String home = environment.getOrDefault("HOME", "");
    if (!set.startsWith("/") && home.isEmpty()) {
      throw new SetupException("HOME is not set; set it, or name a directory with --dir");
    }
    return (set.startsWith("/") ? Path.of(set) : Path.of(home, underHome))
        .toAbsolutePath()
        .resolve("jobd");
  }

  /** Returns the machine's name up to its first dot, without asking any name server. */
  public static String machineName() throws SetupException {
    Path source = Path.of("/proc/sys/kernel/hostname");
    try {
      return Files.readAllLines(source).get(0).replaceFirst("\\..*", "");
    } catch (IOException e) {
      throw SetupException.cannot("read " + source, e);
    }
  }

  public Path conf() {
    return config.resolve("jobd.conf");
  }

  public Path hosts() {
    return config.resolve("jobd.hosts");
  }

  public Path key() {
    return config.resolve("host_key");
  }

  public Path log() {
    return state.resolve("jobd.log");
  }

  public void checkSocketPath() throws SetupException {
    if (socket.toString().getBytes(UTF_8).length > MAX_SOCKET_BYTES) {
      throw new SetupException(
          "the socket's path "
              + socket
              + " is too long, at over "
              + MAX_SOCKET_BYTES
              + " bytes; use a shorter --dir or XDG_STATE_HOME");
    }
  }
}
