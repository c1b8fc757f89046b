package org.jobd.daemon.command;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jobd.daemon.config.AddedLines;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.core.Address;
import org.jobd.daemon.core.HostKey;
import org.jobd.daemon.core.KnownHost;
import org.jobd.jsh.job.Text;

/** Daemons on other machines, set up through the user's own ssh. */
final class SshCluster {
  /** A host that has its key, and waits for its jobd.hosts. */
  private record Enlisted(SshHost host, SshSession session, String line, String ourAddress) {}

  /** Work for one host. */
  private interface Step<T> {
    void take(T item) throws IOException, InterruptedException;
  }

  private final Home home;
  private final Path list;
  private final AddedLines lines;
  private final Map<String, String> failures = new ConcurrentSkipListMap<>();

  /** On a terminal ssh may ask questions, which must come one at a time. */
  private final Semaphore logins = new Semaphore(hasTerminal() ? 1 : 8);

  SshCluster(Home home) {
    this.home = home;
    this.list = home.notes.resolve("ssh");
    this.lines = new AddedLines(home.layout, "--ssh");
  }

  /** ssh asks on /dev/tty, wherever the streams lead. */
  private static boolean hasTerminal() {
    try {
      Files.newInputStream(Path.of("/dev/tty")).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  boolean exists() {
    return Files.exists(list);
  }

  private Map<String, SshHost> joined() throws IOException, SetupException {
    Map<String, SshHost> hosts = new LinkedHashMap<>();
    for (String line : exists() ? Files.readAllLines(list) : List.<String>of()) {
      hosts.put(SshHost.parse(line).name(), SshHost.parse(line));
    }
    return hosts;
  }

  private void note(Collection<SshHost> hosts) throws IOException {
    Files.createDirectories(home.notes);
    Files.write(list, hosts.stream().map(SshHost::toString).toList());
  }

  /**
   * Returns why not, for each host that is not up. Those of earlier runs are visited too, to learn
   * of the new.
   */
  Map<String, String> up(List<SshHost> added)
      throws SetupException, IOException, InterruptedException {
    Map<String, String> addresses = new HashMap<>();
    Map<String, SshHost> hosts = joined();
    Set<String> earlier = Set.copyOf(hosts.keySet());
    added.forEach(host -> hosts.put(host.name(), host));
    for (SshHost host : hosts.values()) {
      addresses.put(host.name(), addressOf(host));
    }
    Setup setup =
        home.prepare(
            addresses.values().stream().allMatch(address -> new Address(address, 1).isLoopback()));
    Map<String, String> known = lines.read();
    setup.hosts().stream()
        .map(KnownHost::name)
        .filter(name -> !known.containsKey(name) && hosts.remove(name) != null)
        .forEach(
            name ->
                failures.put(
                    name,
                    name.equals(setup.name())
                        ? "that is this host, which joins by itself; leave it out"
                        : "it is in "
                            + home.layout.hosts()
                            + " already; remove that line, or start its daemon there"));
    note(hosts.values());

    String build = Product.build();
    Map<String, Enlisted> enlisted = new ConcurrentHashMap<>();
    try (Product product = new Product()) {
      forEach(
          hosts.values(),
          SshHost::name,
          host ->
              enlisted.put(
                  host.name(),
                  enlist(
                      host,
                      requireNonNull(addresses.get(host.name())),
                      folder(setup, host),
                      build,
                      product)));
    }
    hosts.keySet().stream()
        .filter(enlisted::containsKey)
        .forEach(name -> known.put(name, requireNonNull(enlisted.get(name)).line));
    List<String> all = List.copyOf(known.values());
    forEach(enlisted.values(), other -> other.host.name(), other -> start(other, setup, all));

    hosts.keySet().removeIf(name -> failures.containsKey(name) && !earlier.contains(name));
    known.keySet().retainAll(hosts.keySet());
    note(hosts.values());
    lines.replace(known.values());
    home.start();
    home.await(hosts.keySet().stream().filter(name -> !failures.containsKey(name)).toList())
        .forEach(
            (name, why) ->
                failures.put(
                    name,
                    "its daemon runs, but cannot be reached at "
                        + why
                        + "; open that port, or name another as "
                        + name
                        + ":PORT"));
    return failures;
  }

  /** Hosts may share a home, and other clusters may use them too. */
  private static String folder(Setup setup, SshHost host) {
    return "up-"
        + Integer.toHexString((setup.identity().publicKey() + setup.name()).hashCode())
        + "-"
        + Text.shorten(host.name(), 24).replace(':', '_')
        + (host.name().length() > 24 ? Integer.toHexString(host.name().hashCode()) : "");
  }

  /** The name may be only an alias in ssh's configuration. */
  private static String addressOf(SshHost host) throws InterruptedException {
    try {
      return Programs.run("ssh", "-G", host.destination())
          .output()
          .lines()
          .filter(line -> line.startsWith("hostname "))
          .map(line -> Address.parse(line.substring("hostname ".length())).host())
          .findFirst()
          .orElse(host.name());
    } catch (IOException | IllegalArgumentException e) {
      return host.name();
    }
  }

  private Enlisted enlist(
      SshHost host, String address, String folder, String build, Product product)
      throws IOException, InterruptedException {
    SshSession session = null;
    try {
      List<String> hello;
      logins.acquire();
      try {
        session =
            new SshSession(
                host,
                "up",
                folder,
                host.name(),
                Integer.toString(host.port()),
                build,
                Programs.run("uname", "-m").lastLine());
        hello = session.answer();
      } finally {
        logins.release();
      }
      List<String> next = session.answer();
      if (next.get(0).equals("missing")) {
        session.send(Long.toString(Files.size(product.archive())));
        session.send(Files.newInputStream(product.archive()));
        next = session.answer();
      }
      HostKey key = HostKey.ofBlob(Base64.getDecoder().decode(next.get(next.size() - 1)));
      Enlisted done =
          new Enlisted(
              host,
              session,
              host.name() + " " + new Address(address, host.port()) + " " + key,
              hello.get(hello.size() - 1));
      session = null;
      return done;
    } finally {
      if (session != null) {
        session.close();
      }
    }
  }

  private static void start(Enlisted other, Setup setup, List<String> all)
      throws IOException, InterruptedException {
    try (SshSession session = other.session) {
      session.send(
          setup.name()
              + " "
              + new Address(other.ourAddress, setup.listen().port())
              + " "
              + setup.identity().publicKey());
      all.forEach(session::send);
      session.send("end");
      session.answer();
    }
  }

  /**
   * Returns why not, for each host that could not be cleared. Those stay noted for the next try.
   */
  Map<String, String> down() throws SetupException, IOException, InterruptedException {
    Setup setup = Setup.read(home.layout);
    Map<String, SshHost> hosts = joined();
    forEach(
        hosts.values(),
        SshHost::name,
        host -> {
          logins.acquire();
          try (SshSession session = new SshSession(host, "down", folder(setup, host))) {
            session.answer();
          } finally {
            logins.release();
          }
        });
    lines.replace(List.of());
    home.reload();
    hosts.keySet().retainAll(failures.keySet());
    note(hosts.values());
    if (hosts.isEmpty()) {
      Files.delete(list);
    }
    return failures;
  }

  /** All go at once, and one's failure holds up no other. */
  private <T> void forEach(Collection<T> items, Function<T, String> names, Step<T> step)
      throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (T item : items) {
      threads.add(
          new Thread(
              () -> {
                try {
                  step.take(item);
                } catch (IOException | InterruptedException | IllegalArgumentException e) {
                  failures.put(names.apply(item), String.valueOf(e.getMessage()));
                }
              }));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
  }
}
