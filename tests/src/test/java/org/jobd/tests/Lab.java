package org.jobd.tests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.jsh.wire.DaemonClient;

/**
 * Real daemons on loopback, most often named by single letters, with a work directory that they all
 * see.
 */
final class Lab implements AutoCloseable {
  /** Each JVM of the tests has its own range, below the ports that outgoing connections take. */
  private static final int FIRST_PORT = 10_000 + 2_500 * (Integer.getInteger("fork", 0) % 4);

  private static final Iterator<Integer> PORTS =
      new Random().ints(FIRST_PORT, FIRST_PORT + 2_500).distinct().iterator();

  /** Each daemon would spend seconds of CPU on it. Only the benchmark keeps it. */
  private static final String NO_WARM_UP =
      Boolean.getBoolean("warmUp") ? "" : "-Djobd.warmUpJobs=0";

  final Path root = Disk.scratch();
  final Path work = root.resolve("work");
  private final Map<String, Host> hosts = new LinkedHashMap<>();
  private final String systemHosts;
  private Shell clients = new Shell(root, work);
  private Shell daemons =
      new Shell(root, Path.of("/")).with("ONLY_IN_DAEMON", 1).with("JOBD_JAVA_OPTS", NO_WARM_UP);

  /** One daemon and its files. */
  final class Host {
    final String name;
    final DaemonPaths paths;
    final int port = freePort();
    final String line;

    /** What its daemon is started with. */
    Shell shell = daemons;

    Shell.Started daemon;

    private Host(String name) {
      this.name = name;
      this.paths = DaemonPaths.inDirectory(root.resolve(name), systemHosts.contains(name));
      Initializer.InitialSettings initial =
          new Initializer.InitialSettings(
              Optional.of(name),
              Optional.of(new Address("127.0.0.1", port)),
              Optional.of("nobody"));
      try {
        line = Initializer.initialize(paths, initial).hostsLine() + "\n";
      } catch (SetupException e) {
        throw new AssertionError(e);
      }
    }

    Host configure(String text) {
      Disk.write(paths.conf(), Disk.read(paths.conf()) + text + "\n");
      return this;
    }

    void trust(String lines) {
      Disk.write(paths.hosts(), lines);
    }

    void start() {
      daemon =
          shell.start(
              "exec jobd run --dir " + paths.config() + (paths.system() ? " --system" : ""));
    }

    /** Undoes whatever was done to its daemon. */
    void recover() {
      if (daemon.process().isAlive()) {
        Stream.concat(Stream.of(daemon.process().toHandle()), daemon.process().descendants())
            .filter(process -> Processes.state(process.pid()).equals("T"))
            .forEach(process -> Processes.signal("CONT", process.pid()));
      } else {
        Wait.until("its JVM has gone", () -> !DaemonClient.isListening(paths.socket()));
        start();
      }
    }

    long spawner() {
      return daemon.process().pid();
    }

    long jvm() {
      return daemon
          .process()
          .children()
          .map(ProcessHandle::pid)
          .filter(pid -> Processes.name(pid).equals("java"))
          .findFirst()
          .orElseThrow();
    }

    String log() {
      return Disk.read(daemon.errFile());
    }

    /** Returns what it says of another host, or a missing node if it does not answer. */
    JsonNode sees(String other) {
      JsonNode seen =
          DaemonClient.isListening(paths.socket())
              ? on(name).json("jobctl hosts --json")
              : JsonNodeFactory.instance.arrayNode();
      return seen.valueStream()
          .filter(host -> host.get("name").asText().equals(other))
          .findFirst()
          .orElse(seen.path("missing"));
    }

    /** Returns the hosts that it sees in a role as controllers. */
    List<String> controllers(String role) {
      return on(name)
          .json("jobctl hosts --json")
          .valueStream()
          .filter(host -> host.get("controller").asText().equals(role))
          .map(host -> host.get("name").asText())
          .toList();
    }

    /** Waits until it sees a leader, and all the other controllers vote. */
    Host awaitLeader(int controllers) {
      List<String> leaders = new ArrayList<>();
      Wait.until(
          name + " sees " + controllers + " controllers, and a leader",
          () ->
              controllers("follower").size() == controllers - 1
                  && leaders.addAll(controllers("leader")));
      return host(leaders.get(0));
    }

    void kill() {
      Processes.signal("KILL", jvm());
      daemon.outcome();
    }

    void await(String other, String state) {
      Wait.until(
          name + " sees " + other + " " + state,
          () -> {
            assertThat(daemon.process().isAlive()).as("%s runs; it said: %s", name, log()).isTrue();
            return sees(other).path("state").asText().equals(state);
          });
    }
  }

  /** Sets up hosts that trust each other, and starts none. */
  Lab(String names, String conf) {
    this(names, conf, "");
  }

  /** The hosts named last are system daemons, which run as nobody from a copy that all can read. */
  Lab(String names, String conf, String systemHosts) {
    this(names.chars().mapToObj(Character::toString).toList(), conf, systemHosts);
  }

  Lab(List<String> names, String conf, String systemHosts) {
    this.systemHosts = systemHosts;
    if (!systemHosts.isEmpty()) {
      daemons.out(
          "mkdir -m 777 "
              + work
              + "; cp -a "
              + Shell.DIST
              + " "
              + root
              + "/dist; chmod -R a+rX "
              + root);
      String path = root + "/dist/bin:" + System.getenv("PATH");
      clients = clients.with("PATH", path);
      daemons = daemons.with("PATH", path);
    }
    assertThat(work.toFile().mkdir() || Files.isDirectory(work)).isTrue();
    names.forEach(name -> hosts.put(name, new Host(name)));
    String lines = hosts.values().stream().map(host -> host.line).collect(joining());
    hosts.values().forEach(host -> host.configure(conf).trust(lines));
  }

  static int freePort() {
    while (true) {
      try (ServerSocket probe =
          new ServerSocket(PORTS.next(), 1, InetAddress.getLoopbackAddress())) {
        return probe.getLocalPort();
      } catch (IOException expected) {
        // Taken; try the next.
      }
    }
  }

  /** Gives a host, before it starts, empty disks of its own at these paths. */
  void hide(String name, Path... folders) {
    String mounts =
        Stream.of(folders)
            .map(folder -> "mount -t tmpfs tmpfs " + folder + "; ")
            .collect(joining());
    host(name).shell =
        host(name).shell.through("unshare", "-m", "sh", "-ec", mounts + "exec \"$@\"", "sh");
  }

  Host host(String name) {
    return hosts.get(name);
  }

  Collection<Host> hosts() {
    return hosts.values();
  }

  /** Returns a shell in the work directory whose commands go to that host's daemon. */
  Shell on(String host) {
    return clients.with("JOBD_SOCKET", root.resolve(host).resolve("jobd.sock"));
  }

  /** Likewise, with Slurm's commands as jobd has them. */
  Shell slurmOn(String host) {
    return on(host).firstInPath(Shell.DIST.resolve("libexec/slurm"));
  }

  Lab start() {
    hosts.values().forEach(Host::start);
    return this;
  }

  Lab up() {
    return start().awaitUp();
  }

  Lab awaitUp() {
    hosts.values().forEach(host -> hosts.keySet().forEach(other -> host.await(other, "up")));
    return this;
  }

  void write(String file, String text) {
    Disk.write(work.resolve(file), text);
  }

  String read(String file) {
    return Disk.read(work.resolve(file));
  }

  /** Waits for a job to write a process id. */
  long pidIn(String file) {
    Wait.until("a job writes " + file, () -> read(file).endsWith("\n"));
    return Long.parseLong(read(file).strip());
  }

  /** Returns a command that ends once so many jobs have begun it. */
  String meeting(int count) {
    write("meet", "echo >>met; until [ $(wc -l <met) -ge " + count + " ]; do sleep 0.02; done\n");
    return "sh meet";
  }

  /** Ends the clients, checks that no slot and no job's process is left, and empties the work. */
  void reset() {
    clients.killAll();
    for (Host host : hosts.values()) {
      if (host.daemon != null) {
        assertThat(host.log())
            .doesNotContain("internal error", "Exception", "Error", "Sanitizer", "runtime error");
      }
      if (host.daemon != null
          && host.daemon.process().isAlive()
          && DaemonClient.isListening(host.paths.socket())) {
        Wait.until(
            host.name + " has every slot free",
            () -> host.sees(host.name).path("running").asInt(-1) == 0);
        Wait.until(
            host.name + " runs no job",
            () ->
                host.daemon
                    .process()
                    .descendants()
                    .allMatch(
                        process ->
                            Set.of("java", "jobd-spawn", "")
                                .contains(Processes.name(process.pid()))));
      }
    }
    Disk.empty(work);
  }

  @Override
  public void close() {
    try {
      hosts.values().stream()
          .filter(host -> host.daemon != null && host.daemon.process().isAlive())
          .forEach(host -> host.daemon.signalGroup("CONT"));
      reset();
    } finally {
      daemons.killAll();
      Disk.remove(root);
    }
  }
}
