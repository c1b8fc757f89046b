package org.jobd.daemon.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * The paths of one daemon's files. connect.c finds the socket by the same rules.
 *
 * @param config the folder of jobd.conf and jobd.hosts, which hosts may share
 * @param state the state folder, which hosts must not share
 * @param socket where clients connect
 * @param system whether this is a system daemon, which root configures and which serves every user
 */
public record DaemonPaths(Path config, Path key, Path state, Path socket, boolean system) {
  /** The JDK's limit on a socket's path, which is one below Linux's. */
  private static final int MAX_SOCKET_BYTES = 106;

  private static final String KEY = "host_key";
  private static final String SOCKET = "jobd.sock";

  public static DaemonPaths inDirectory(Path directory, boolean system) {
    Path root = directory.toAbsolutePath().normalize();
    return new DaemonPaths(
        root, root.resolve(KEY), root.resolve("state"), root.resolve(SOCKET), system);
  }

  public static DaemonPaths systemWide() {
    Path state = Path.of("/var/lib/jobd");
    return new DaemonPaths(
        Path.of("/etc"), state.resolve(KEY), state, Path.of("/run/jobd", SOCKET), true);
  }

  /**
   * The socket is not in XDG_RUNTIME_DIR, because that is removed when its user logs out, and is
   * not set for cron or for every ssh login.
   */
  public static DaemonPaths personal(Map<String, String> environment, String hostName)
      throws SetupException {
    Path config = xdg(environment, "XDG_CONFIG_HOME", ".config");
    Path state = xdg(environment, "XDG_STATE_HOME", ".local/state").resolve(hostName);
    return new DaemonPaths(config, config.resolve(KEY), state, state.resolve(SOCKET), false);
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

  /** Returns the folder that holds the daemons of {@code jobd up --local}, while there are any. */
  public Path localCluster() {
    return state.resolve("up");
  }

  public Path hosts() {
    return config.resolve("jobd.hosts");
  }

  /** Root opens a system daemon's log, so it must not lie where the service user can write. */
  public Path log() {
    return !system
        ? state.resolve("jobd.log")
        : equals(systemWide()) ? Path.of("/var/log/jobd.log") : config.resolve("jobd.log");
  }

  /**
   * Returns the path that the daemon binds. A system daemon cannot write in root's folder, so its
   * public socket is a symlink to this path.
   */
  public Path boundSocket() {
    return system ? state.resolve(SOCKET) : socket;
  }

  /**
   * Returns the root-owned file that tells launchers that the socket belongs to the system daemon.
   */
  Path systemMarker() {
    return socket.resolveSibling(SOCKET + ".system");
  }

  public void checkSocketPath() throws SetupException {
    if (boundSocket().toString().getBytes(UTF_8).length > MAX_SOCKET_BYTES) {
      throw new SetupException(
          "the socket's path "
              + boundSocket()
              + " is too long, at over "
              + MAX_SOCKET_BYTES
              + " bytes; use a shorter --dir or XDG_STATE_HOME");
    }
  }
}
