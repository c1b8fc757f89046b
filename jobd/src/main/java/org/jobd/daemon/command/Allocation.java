package org.jobd.daemon.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.daemon.config.AddedLines;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.core.Address;
import org.jobd.daemon.core.KnownHost;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.job.Text;

/**
 * Daemons on the nodes of a Slurm job, which libexec/jobd-slurm runs. The two ends meet in a folder
 * that both see: each node leaves its line there as NODE.line, and waits for the file {@code
 * hosts}.
 */
final class Allocation {
  private static final long POLL_MILLIS = 100;
  private static final long ASK_MILLIS = 3000;
  private static final long END_MILLIS = 90_000;
  private static final int NOT_FOUND = 127;
  private static final String SCRIPT = Programs.HOME.resolve("libexec/jobd-slurm").toString();

  private final Home home;
  private final Path folder;
  private final AddedLines lines;

  Allocation(Home home) {
    this.home = home;
    this.folder = home.notes.resolve("slurm");
    this.lines = new AddedLines(home.layout, "--slurm");
  }

  boolean exists() {
    return Files.isDirectory(folder);
  }

  /** Returns nothing if Slurm never took it. */
  String id() throws IOException {
    return Files.exists(folder.resolve("id")) ? Files.readString(folder.resolve("id")) : "";
  }

  /**
   * Returns why not, for each node that is not up. If it fails, or is interrupted, it gives the
   * allocation back.
   */
  Map<String, String> up(int nodes, List<String> options)
      throws SetupException, IOException, InterruptedException {
    if (options.stream().anyMatch(word -> word.matches("-W|--wait|(-a|--array|--wrap).*"))) {
      throw new SetupException(
          "jobd submits one script of its own; leave out --wait, --array and --wrap");
    }
    if (exists() && !state().matches("|COMPLETING.*")) {
      throw new SetupException(
          "Slurm job "
              + id()
              + " is a part of this cluster already; end it first with `jobd down`");
    }
    down();
    Setup setup = home.prepare(false);
    Thread undo = new Thread(this::downQuietly);
    Runtime.getRuntime().addShutdownHook(undo);
    submit(nodes, options, setup);
    Map<String, String> joined = awaitLines(nodes);
    lines.replace(joined.values());
    String own =
        setup.name()
            + " "
            + new Address(Layout.machineName(), setup.listen().port())
            + " "
            + setup.identity().publicKey();
    Files.move(
        Files.write(
            folder.resolve("hosts.new"),
            Stream.concat(Stream.of(own), joined.values().stream()).toList()),
        folder.resolve("hosts"),
        StandardCopyOption.ATOMIC_MOVE);
    home.start();
    Map<String, String> absent = home.await(joined.keySet());
    if (absent.size() == joined.size()) {
      throw new SetupException(
          "no node can be reached: "
              + absent.values().iterator().next()
              + "; run this on a host that can reach the nodes' ports");
    }
    List<String> watcher =
        new ArrayList<>(
            List.of("setsid", SCRIPT, "watch", Programs.HOME.toString(), folder.toString(), id()));
    watcher.addAll(home.arguments());
    ProcessBuilder builder = new ProcessBuilder(watcher);
    builder.environment().put("JOBD_SOCKET", home.layout.socket().toString());
    builder
        .directory(new File("/"))
        .redirectInput(new File("/dev/null"))
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start();
    Runtime.getRuntime().removeShutdownHook(undo);
    absent.replaceAll(
        (name, why) -> "its daemon cannot be reached at " + why + "; see " + folder.resolve("log"));
    return absent;
  }

  /** Ctrl-C neither reaches sbatch nor overtakes it, or the job's id would be lost. */
  private synchronized void submit(int nodes, List<String> options, Setup setup)
      throws IOException, InterruptedException, SetupException {
    Files.createDirectories(folder);
    Files.write(folder.resolve("taken"), setup.hosts().stream().map(KnownHost::name).toList());
    List<String> command =
        new ArrayList<>(
            List.of("setsid", "sbatch", "--parsable", "--job-name=jobd", "--no-requeue"));
    command.addAll(options);
    command.addAll(
        List.of(
            "--nodes=" + nodes,
            "--chdir=" + folder,
            "--output=log",
            SCRIPT,
            "batch",
            Programs.HOME.toString(),
            folder.toString()));
    Programs.Outcome outcome = Programs.run(command.toArray(String[]::new));
    if (outcome.status() == NOT_FOUND) {
      throw new SetupException("cannot run sbatch; run this on a host that can submit to Slurm");
    }
    if (outcome.status() != 0 || !outcome.lastLine().matches("[0-9]+(;.*)?")) {
      throw new SetupException(
          "Slurm refused: "
              + Text.shorten(String.join(" ", outcome.output().lines().toList()), 400)
              + "; ask for fewer nodes, or change the options after --");
    }
    Files.writeString(folder.resolve("id"), outcome.lastLine().replaceFirst(";.*", ""));
  }

  /** Returns the nodes' lines for jobd.hosts, by their names. */
  private Map<String, String> awaitLines(int nodes)
      throws IOException, InterruptedException, SetupException {
    String told = "";
    for (long askMillis = EventLoop.millis() + ASK_MILLIS;
        nodeFiles().size() < nodes;
        Thread.sleep(POLL_MILLIS)) {
      if (EventLoop.millis() >= askMillis) {
        askMillis = EventLoop.millis() + ASK_MILLIS;
        String state = state();
        if (state.isEmpty()) {
          throw new SetupException(
              "Slurm job " + id() + " ended before its daemons were up: " + lastWords());
        }
        if (!state.startsWith("RUNNING") && !state.equals(told)) {
          System.err.println(
              "jobd: waiting for Slurm job "
                  + id()
                  + ": "
                  + Text.printable(state)
                  + (state.matches(".*\\(Partition(.*Limit|Config)\\)")
                      ? "; that is more than its partition allows, so press Ctrl-C and ask for less"
                      : ""));
          told = state;
        }
      }
    }
    Map<String, String> joined = new LinkedHashMap<>();
    for (Path file : nodeFiles()) {
      String node = file.getFileName().toString().replaceFirst("\\.line$", "");
      List<String> words = List.of(Files.readString(file).strip().split(" "));
      Matcher address =
          Pattern.compile("NodeAddr=(\\S+)")
              .matcher(Programs.run("scontrol", "show", "node", node).output());
      joined.put(
          words.get(0),
          words.get(0)
              + " "
              + new Address(
                  address.find() ? address.group(1) : node, Address.parse(words.get(1)).port())
              + " "
              + words.get(2)
              + " "
              + words.get(3));
    }
    return joined;
  }

  private List<Path> nodeFiles() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".line")).sorted().toList();
    }
  }

  private String lastWords() throws IOException {
    Path log = folder.resolve("log");
    List<String> said =
        Files.exists(log) ? new String(Files.readAllBytes(log), UTF_8).lines().toList() : List.of();
    return said.isEmpty()
        ? "it left no log; the nodes must see " + Programs.HOME + " and " + folder
        : Text.shorten(
            said.stream().filter(line -> line.startsWith("jobd: ")).findFirst().orElse(said.get(0)),
            400);
  }

  /** Returns the job's state and its reason, or nothing once it has ended. */
  private String state() throws IOException, InterruptedException {
    if (id().isEmpty()) {
      return "";
    }
    Programs.Outcome outcome =
        Programs.run("squeue", "--noheader", "--jobs=" + id(), "--format=%T (%r)");
    return outcome.output().contains("Invalid job id") ? "" : outcome.lastLine();
  }

  void down() throws IOException, InterruptedException, SetupException {
    if (!exists()) {
      return;
    }
    if (!state().isEmpty()) {
      Programs.Outcome cancelled = Programs.run("scancel", id());
      if (cancelled.status() != 0) {
        throw new SetupException(
            "cannot cancel Slurm job "
                + id()
                + ": "
                + cancelled.lastLine()
                + "; run `jobd down` again");
      }
      for (long deadline = EventLoop.millis() + END_MILLIS;
          !state().isEmpty() && EventLoop.millis() < deadline; ) {
        Thread.sleep(5 * POLL_MILLIS);
      }
    }
    lines.replace(List.of());
    home.reload();
    Trees.remove(folder);
  }

  private synchronized void downQuietly() {
    try {
      down();
      home.undoStart();
    } catch (IOException | InterruptedException | SetupException e) {
      System.err.println("jobd: " + e.getMessage());
    }
  }
}
