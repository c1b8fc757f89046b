package org.jobd.daemon.command.up;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.daemon.command.control.BackgroundDaemon;
import org.jobd.daemon.command.control.Ports;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.io.FileTrees;
import org.jobd.daemon.model.Address;

/**
 * The cluster of {@code jobd up --local}: several daemons on this machine, each with its own folder
 * and key under {@code state/up}. The usual socket becomes a symlink to the first daemon's, so
 * clients find the cluster with no setting.
 */
public final class LocalCluster {
  private final DaemonPaths paths;
  private final Path root;

  public LocalCluster(DaemonPaths paths) {
    this.paths = paths;
    this.root = paths.localCluster();
  }

  public boolean exists() {
    return Files.isDirectory(root);
  }

  /**
   * Returns once every daemon sees all the others. On failure, stops them and removes their files.
   */
  public void up(int count) throws SetupException, InterruptedException {
    BackgroundDaemon.requireNotRunning(paths);
    List<DaemonPaths> hosts =
        IntStream.rangeClosed(1, count)
            .mapToObj(n -> DaemonPaths.inDirectory(root.resolve("local" + n), false))
            .toList();
    hosts.get(count - 1).checkSocketPath();
    down();
    List<BackgroundDaemon> daemons = new ArrayList<>();
    boolean done = false;
    try {
      configure(hosts);
      for (DaemonPaths host : hosts) {
        daemons.add(BackgroundDaemon.start(host, List.of("--dir", host.config().toString())));
      }
      for (BackgroundDaemon daemon : daemons) {
        daemon.awaitReady();
      }
      for (int i = 0; i < count; i++) {
        DaemonPaths host = hosts.get(i);
        daemons.get(i).await(() -> seesAll(host), "see the others");
      }
      Files.deleteIfExists(paths.socket());
      Files.createSymbolicLink(paths.socket(), hosts.get(0).socket());
      done = true;
    } catch (IOException e) {
      throw SetupException.cannot("set up " + root, e);
    } finally {
      if (!done) {
        for (BackgroundDaemon daemon : daemons) {
          daemon.abort();
        }
        down();
      }
    }
  }

  private static void configure(List<DaemonPaths> hosts) throws SetupException, IOException {
    Iterator<Address> addresses = Ports.findFree(Ports.LOOPBACK, hosts.size()).iterator();
    List<String> lines = new ArrayList<>();
    for (DaemonPaths host : hosts) {
      lines.add(
          Initializer.initialize(
                  host,
                  Initializer.InitialSettings.listening(
                      Optional.of(host.config().getFileName().toString()), addresses.next()))
              .hostsLine());
    }
    for (DaemonPaths host : hosts) {
      Files.write(host.hosts(), lines);
    }
  }

  private static boolean seesAll(DaemonPaths host) {
    try {
      return OwnDaemon.unreachableHosts(host).isEmpty();
    } catch (IOException e) {
      return false;
    }
  }

  public void down() throws SetupException, InterruptedException {
    if (!exists()) {
      return;
    }
    try {
      try (Stream<Path> hosts = Files.list(root)) {
        for (Path host : hosts.toList()) {
          BackgroundDaemon.stop(DaemonPaths.inDirectory(host, false), true);
        }
      }
      if (Files.isSymbolicLink(paths.socket())) {
        Files.delete(paths.socket());
      }
      FileTrees.remove(root);
    } catch (IOException e) {
      throw SetupException.cannot("remove " + root, e);
    }
  }
}
