package org.jobd.daemon.command.up;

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
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.daemon.command.control.ExternalPrograms;
import org.jobd.daemon.config.AddedLines;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.FileTrees;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.text.Text;

/**
 * The cluster of {@code jobd up --slurm}: daemons on the nodes of a Slurm job, started by
 * libexec/jobd-slurm. This host and the nodes communicate through a shared folder. Each node writes
 * its jobd.hosts line there as NODE.line, and waits for the file {@code hosts}.
 */
public final class SlurmCluster {
  private static final long POLL_MILLIS = 100;
  private static final long SQUEUE_PERIOD_MILLIS = 3000;
  private static final long CANCEL_TIMEOUT_MILLIS = 90_000;
  private static final int NOT_FOUND = 127;
  private static final String SCRIPT =
      ExternalPrograms.JOBD_HOME.resolve("libexec/jobd-slurm").toString();

  /**
   * Options that would keep sbatch from submitting one job and printing its id at once. sbatch also
   * accepts abbreviated long options, and several short options in one word.
   */
  private static final Pattern UNSUPPORTED_OPTION =
      Pattern.compile("-[HOsv]*[WQa].*|--(wa|wai|wait|qu|qui|quie|quiet)|--(ar|wr|te).*");

  private final OwnDaemon ownDaemon;
  private final Path folder;
  private final AddedLines lines;

  public SlurmCluster(OwnDaemon ownDaemon) {
    this.ownDaemon = ownDaemon;
    this.folder = ownDaemon.joinedFolder.resolve("slurm");
    this.lines = new AddedLines(ownDaemon.paths, "--slurm");
  }

  boolean exists() {
    return Files.isDirectory(folder);
  }

  /** Returns the submitted Slurm job, or empty if Slurm has accepted none. */
  public Optional<SlurmAllocation> job() throws IOException {
    Path file = folder.resolve("id");
    return Files.exists(file) ? SlurmAllocation.parse(Files.readString(file)) : Optional.empty();
  }

  /**
   * Starts the cluster, and returns the reason for each node that is not up. On failure or
   * interruption, a shutdown hook cancels the Slurm job.
   */
  public Map<String, String> up(int nodes, List<String> options)
      throws SetupException, IOException, InterruptedException {
    if (options.stream().anyMatch(UNSUPPORTED_OPTION.asMatchPredicate())) {
      throw new SetupException(
          "jobd submits one script of its own, and needs its id; leave out --wait, --array, --wrap, --test-only and --quiet");
    }
    Optional<SlurmAllocation> earlier = job();
    if (earlier.isPresent()
        && earlier.get().state().filter(state -> !state.startsWith("COMPLETING")).isPresent()) {
      throw new SetupException(
          earlier.get() + " is a part of this cluster already; end it first with `jobd down`");
    }
    down();
    Configuration configuration = ownDaemon.prepare(false);
    Thread undo = new Thread(this::downQuietly);
    Runtime.getRuntime().addShutdownHook(undo);
    SlurmAllocation job = submit(nodes, options, configuration);
    Map<String, String> joined = awaitLines(job, nodes);
    lines.replace(joined.values());
    String own =
        configuration.name()
            + " "
            + new Address(DaemonPaths.machineName(), configuration.listen().port())
            + " "
            + configuration.privateKey().publicKey();
    Files.move(
        Files.write(
            folder.resolve("hosts.new"),
            Stream.concat(Stream.of(own), joined.values().stream()).toList()),
        folder.resolve("hosts"),
        StandardCopyOption.ATOMIC_MOVE);
    ownDaemon.start();
    Map<String, String> unreachable = ownDaemon.awaitHosts(joined.keySet());
    if (unreachable.size() == joined.size()) {
      throw new SetupException(
          "no node can be reached: "
              + unreachable.values().iterator().next()
              + "; run this on a host that can reach the nodes' ports");
    }
    List<String> watcher =
        new ArrayList<>(
            List.of(
                "setsid",
                SCRIPT,
                "watch",
                ExternalPrograms.JOBD_HOME.toString(),
                folder.toString(),
                job.parsable()));
    watcher.addAll(ownDaemon.arguments());
    ProcessBuilder builder = new ProcessBuilder(watcher);
    builder.environment().put("JOBD_SOCKET", ownDaemon.paths.socket().toString());
    builder
        .directory(new File("/"))
        .redirectInput(new File("/dev/null"))
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start();
    Runtime.getRuntime().removeShutdownHook(undo);
    unreachable.replaceAll(
        (name, why) -> "its daemon cannot be reached at " + why + "; see " + folder.resolve("log"));
    return unreachable;
  }

  /**
   * Submits the Slurm job. Ctrl-C must not lose the job's id, so sbatch runs in its own session and
   * the shutdown hook waits for this method's lock.
   */
  private synchronized SlurmAllocation submit(
      int nodes, List<String> options, Configuration configuration)
      throws IOException, InterruptedException, SetupException {
    Files.createDirectories(folder);
    Files.write(
        folder.resolve("taken"), configuration.hosts().stream().map(KnownHost::name).toList());
    List<String> command = new ArrayList<>(List.of("--job-name=jobd", "--no-requeue"));
    command.addAll(options);
    command.addAll(
        List.of(
            "--nodes=" + nodes,
            "--chdir=" + folder,
            "--output=log",
            SCRIPT,
            "batch",
            ExternalPrograms.JOBD_HOME.toString(),
            folder.toString()));
    ExternalPrograms.ProgramResult result = SlurmAllocation.sbatch(command);
    if (result.status() == NOT_FOUND) {
      throw new SetupException("cannot run sbatch; run this on a host that can submit to Slurm");
    }
    Optional<SlurmAllocation> job = SlurmAllocation.parse(result.lastLine());
    if (result.status() != 0 || job.isEmpty()) {
      throw new SetupException(
          "Slurm refused: "
              + Text.shorten(String.join(" ", result.output().lines().toList()), 400)
              + "; ask for fewer nodes, or change the options after --");
    }
    Files.writeString(folder.resolve("id"), job.get().parsable());
    return job.get();
  }

  /** Waits for every node's jobd.hosts line, and returns the lines by host name. */
  private Map<String, String> awaitLines(SlurmAllocation job, int nodes)
      throws IOException, InterruptedException, SetupException {
    String printedState = "";
    for (long nextSqueueMillis = EventLoop.millis() + SQUEUE_PERIOD_MILLIS;
        nodeFiles().size() < nodes;
        Thread.sleep(POLL_MILLIS)) {
      if (EventLoop.millis() >= nextSqueueMillis) {
        nextSqueueMillis = EventLoop.millis() + SQUEUE_PERIOD_MILLIS;
        Optional<String> answer = job.state();
        if (answer.isEmpty()) {
          throw new SetupException(job + " ended before its daemons were up: " + errorFromLog());
        }
        String state = answer.get();
        if (!state.startsWith("RUNNING") && !state.equals(printedState)) {
          System.err.println(
              "jobd: waiting for "
                  + job
                  + ": "
                  + Text.printable(state)
                  + (state.matches(".*\\(Partition(.*Limit|Config)\\)")
                      ? "; that is more than its partition allows, so press Ctrl-C and ask for less"
                      : ""));
          printedState = state;
        }
      }
    }
    Map<String, String> joined = new LinkedHashMap<>();
    for (Path file : nodeFiles()) {
      String node = file.getFileName().toString().replaceFirst("\\.line$", "");
      List<String> words = List.of(Files.readString(file).strip().split(" "));
      joined.put(
          words.get(0),
          words.get(0)
              + " "
              + new Address(job.addressOf(node), Address.parse(words.get(1)).port())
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

  private String errorFromLog() throws IOException {
    Path log = folder.resolve("log");
    List<String> logLines =
        Files.exists(log) ? new String(Files.readAllBytes(log), UTF_8).lines().toList() : List.of();
    return logLines.isEmpty()
        ? "it left no log; the nodes must see " + ExternalPrograms.JOBD_HOME + " and " + folder
        : Text.shorten(
            logLines.stream()
                .filter(line -> line.startsWith("jobd: "))
                .findFirst()
                .orElse(logLines.get(0)),
            400);
  }

  public void down() throws IOException, InterruptedException, SetupException {
    if (!exists()) {
      return;
    }
    SlurmAllocation job = job().orElse(null);
    if (job != null && job.state().isPresent()) {
      ExternalPrograms.ProgramResult cancelled = job.cancel();
      if (cancelled.status() != 0) {
        throw new SetupException(
            "cannot cancel " + job + ": " + cancelled.lastLine() + "; run `jobd down` again");
      }
      for (long deadline = EventLoop.millis() + CANCEL_TIMEOUT_MILLIS;
          job.state().isPresent() && EventLoop.millis() < deadline; ) {
        Thread.sleep(5 * POLL_MILLIS);
      }
    }
    lines.replace(List.of());
    ownDaemon.reload();
    FileTrees.remove(folder);
  }

  private synchronized void downQuietly() {
    try {
      down();
      ownDaemon.undoStart();
    } catch (IOException | InterruptedException | SetupException e) {
      System.err.println("jobd: " + e.getMessage());
    }
  }
}
