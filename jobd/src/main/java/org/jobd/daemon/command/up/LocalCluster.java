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
import org.jobd.daemon.command.control.Background;
import org.jobd.daemon.command.control.Ports;
import org.jobd.daemon.command.control.Trees;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;

/**
 * Several daemons on this machine, each with a folder and key of its own under {@code state/up}.
 * The usual socket becomes a link to the first one's, so clients find the cluster unasked.
 */
public final class LocalCluster {
  private final Layout layout;
  private final Path root;

  public LocalCluster(Layout layout) {
    this.layout = layout;
    this.root = layout.localCluster();
  }

  public boolean exists() {
    return Files.isDirectory(root);
  }

  /** Returns once each sees all the others. Leaves nothing if it fails. */
  public void up(int count) throws SetupException, InterruptedException {
    Background.requireNone(layout);
    List<Layout> hosts =
        IntStream.rangeClosed(1, count)
            .mapToObj(n -> Layout.inDirectory(root.resolve("local" + n), false))
            .toList();
    hosts.get(count - 1).checkSocketPath();
    down();
    List<Background> daemons = new ArrayList<>();
    boolean done = false;
    try {
      configure(hosts);
      for (Layout host : hosts) {
        daemons.add(Background.start(host, List.of("--dir", host.config().toString())));
      }
      for (Background daemon : daemons) {
        daemon.awaitReady();
      }
      for (int i = 0; i < count; i++) {
        Layout host = hosts.get(i);
        daemons.get(i).await(() -> seesAll(host), "see the others");
      }
      Files.deleteIfExists(layout.socket());
      Files.createSymbolicLink(layout.socket(), hosts.get(0).socket());
      done = true;
    } catch (IOException e) {
      throw SetupException.cannot("set up " + root, e);
    } finally {
      if (!done) {
        for (Background daemon : daemons) {
          daemon.abort();
        }
        down();
      }
    }
  }

  private static void configure(List<Layout> hosts) throws SetupException, IOException {
    Iterator<Address> addresses = Ports.free(Ports.LOOPBACK, hosts.size()).iterator();
    List<String> lines = new ArrayList<>();
    for (Layout host : hosts) {
      lines.add(
          Initializer.initialize(
                  host,
                  Initializer.Wishes.listening(
                      Optional.of(host.config().getFileName().toString()), addresses.next()))
              .line());
    }
    for (Layout host : hosts) {
      Files.write(host.hosts(), lines);
    }
  }

  private static boolean seesAll(Layout host) {
    try {
      return Home.absent(host).isEmpty();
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
          Background.stop(Layout.inDirectory(host, false), true);
        }
      }
      if (Files.isSymbolicLink(layout.socket())) {
        Files.delete(layout.socket());
      }
      Trees.remove(root);
    } catch (IOException e) {
      throw SetupException.cannot("remove " + root, e);
    }
  }
}
