package org.jobd.daemon.command.up;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.command.control.BackgroundDaemon;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.command.control.Ports;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.Address;
import org.jobd.jsh.wire.DaemonClient;
import org.jobd.jsh.wire.JsonObjects;

/**
 * This host's own daemon, to which {@code jobd up} joins other hosts. What {@code jobd up} has
 * started is recorded under {@code state/joined}.
 */
public final class OwnDaemon {
  private static final long POLL_MILLIS = 50;
  private static final long UP_TIMEOUT_MILLIS = 20_000;

  final DaemonPaths paths;
  final Path joinedFolder;
  private final List<String> arguments;
  private volatile boolean started;

  public OwnDaemon(DaemonOptions options) throws SetupException {
    this.paths = options.personalPaths();
    this.arguments = options.arguments();
    this.joinedFolder = paths.state().resolve("joined");
  }

  public DaemonPaths paths() {
    return paths;
  }

  public Path joinedFolder() {
    return joinedFolder;
  }

  /** Returns the arguments that select this daemon in another subcommand. */
  List<String> arguments() {
    return arguments;
  }

  /**
   * Creates the daemon's missing files. A new daemon listens on every address, unless all the other
   * hosts are on this machine.
   */
  Configuration prepare(boolean onLoopback) throws SetupException {
    paths.checkSocketPath();
    if (new LocalCluster(paths).exists()) {
      throw new SetupException(
          "a cluster from `jobd up --local` is running; end it first with `jobd down`");
    }
    Address address = Ports.preferringDefault(onLoopback ? Ports.LOOPBACK : Ports.WILDCARD);
    boolean usual = address.isWildcard() && address.port() == Address.DEFAULT_PORT;
    return Initializer.initialize(
        paths,
        new Initializer.InitialSettings(
            Optional.empty(), usual ? Optional.empty() : Optional.of(address), Optional.empty()));
  }

  /** Starts the daemon, or has it reload its files if it is already running. */
  void start() throws SetupException, InterruptedException, IOException {
    if (DaemonClient.isListening(paths.socket())) {
      reload();
    } else {
      Files.write(Files.createDirectories(joinedFolder).resolve("started"), new byte[0]);
      started = true;
      BackgroundDaemon.start(paths, arguments).awaitReady();
    }
  }

  void reload() throws IOException {
    if (DaemonClient.isListening(paths.socket())) {
      DaemonClient.call(paths.socket(), "jobctl", "reload");
    }
  }

  /**
   * Waits a limited time for the hosts to come up. Returns the reason for each host that has not.
   */
  Map<String, String> awaitHosts(Collection<String> names)
      throws IOException, InterruptedException {
    for (long deadline = EventLoop.millis() + UP_TIMEOUT_MILLIS; ; Thread.sleep(POLL_MILLIS)) {
      Map<String, String> unreachable = unreachableHosts(paths);
      unreachable.keySet().retainAll(names);
      if (unreachable.isEmpty() || EventLoop.millis() > deadline) {
        return unreachable;
      }
    }
  }

  /** Returns the address and reason for each host that the given daemon sees as down or suspect. */
  static Map<String, String> unreachableHosts(DaemonPaths daemon) throws IOException {
    Map<String, String> unreachable = new LinkedHashMap<>();
    for (Map<String, String> host :
        JsonObjects.read(DaemonClient.call(daemon.socket(), "jobctl", "hosts", "--json").out())) {
      if (Set.of("down", "suspect").contains(host.get("state"))) {
        unreachable.put(
            host.getOrDefault("name", ""), host.get("address") + ": " + host.get("reason"));
      }
    }
    return unreachable;
  }

  public String hostsTable() throws IOException {
    return DaemonClient.call(paths.socket(), "jobctl", "hosts").out();
  }

  /** Stops the daemon if this or an earlier {@code jobd up} started it. */
  public void stopIfStartedByUp() throws SetupException, IOException, InterruptedException {
    if (Files.deleteIfExists(joinedFolder.resolve("started"))) {
      BackgroundDaemon.stop(paths, true);
    }
    removeJoinedFolderIfEmpty();
  }

  /** Stops the daemon only if this process started it and no {@code --ssh} host needs it. */
  void undoStart() throws SetupException, IOException, InterruptedException {
    if (started && !new SshCluster(this).exists()) {
      stopIfStartedByUp();
    }
    removeJoinedFolderIfEmpty();
  }

  private void removeJoinedFolderIfEmpty() throws IOException {
    try {
      Files.deleteIfExists(joinedFolder);
    } catch (DirectoryNotEmptyException expected) {
      // Another part of the cluster still has records there.
    }
  }
}
