package org.jobd.daemon.command.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.exec.OrphanedRuns;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.store.DaemonLock;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.DaemonClient;

/** Starts and stops a daemon that outlives the command which started it. */
public final class BackgroundDaemon {
  private static final long READY_TIMEOUT_MILLIS = 120_000;
  private static final long POLL_MILLIS = 20;
  private static final int MAX_CAUSE_LINES = 4;

  /** Several times as long as a daemon takes to notice that its socket was deleted. */
  private static final long SOCKET_TIMEOUT_MILLIS = 6000;

  private final DaemonPaths paths;
  private final Process process;

  private BackgroundDaemon(DaemonPaths paths, Process process) {
    this.paths = paths;
    this.process = process;
  }

  public static void requireNotRunning(DaemonPaths paths) throws SetupException {
    paths.checkSocketPath();
    if (DaemonClient.isListening(paths.socket())) {
      throw new SetupException(
          "a jobd is already running on "
              + paths.socket()
              + "; end it first with `jobd "
              + (Files.isDirectory(paths.localCluster()) ? "down`" : "stop`"));
    }
  }

  /** Runs {@code jobd run} in a new session. The previous log is kept as jobd.log.old. */
  public static BackgroundDaemon start(DaemonPaths paths, List<String> arguments)
      throws SetupException {
    List<String> command = new ArrayList<>(List.of("setsid"));
    command.addAll(LoginSession.current().prefixToOutliveIt());
    command.addAll(List.of(ExternalPrograms.JOBD_HOME.resolve("bin/jobd").toString(), "run"));
    command.addAll(arguments);
    try {
      Files.createDirectories(paths.state());
      if (Files.exists(paths.log())) {
        Files.move(
            paths.log(),
            paths.log().resolveSibling("jobd.log.old"),
            StandardCopyOption.REPLACE_EXISTING);
      }
      return new BackgroundDaemon(
          paths,
          new ProcessBuilder(command)
              .directory(new File("/"))
              .redirectInput(new File("/dev/null"))
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.appendTo(paths.log().toFile()))
              .start());
    } catch (IOException e) {
      throw SetupException.cannot("start a daemon in " + paths.state(), e);
    }
  }

  public void awaitReady() throws SetupException, InterruptedException {
    await(() -> DaemonClient.isListening(paths.socket()), "get ready");
  }

  /** Waits for a condition. If the daemon exits first, fails with the cause from its log. */
  public void await(BooleanSupplier condition, String what)
      throws SetupException, InterruptedException {
    for (long deadline = EventLoop.millis() + READY_TIMEOUT_MILLIS; !condition.getAsBoolean(); ) {
      if (process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        throw new SetupException(lastWords());
      }
      if (EventLoop.millis() > deadline) {
        process.destroy();
        throw new SetupException(
            "the daemon did not " + what + " in two minutes; its last words were: " + lastWords());
      }
    }
  }

  /** Ends the daemon, whether or not it is ready. */
  public void abort() throws InterruptedException {
    process.destroy();
    process.waitFor();
  }

  /**
   * The daemon's own error is one line, at the end. The JVM's, and a stack trace, have the cause in
   * one of their last lines that are not indented.
   */
  private String lastWords() throws SetupException {
    try {
      List<String> lines =
          new String(Files.readAllBytes(paths.log()), UTF_8)
              .lines()
              .filter(line -> line.matches("\\S.*"))
              .toList();
      if (lines.isEmpty()) {
        return "the daemon ended without a word; try `jobd run`";
      }
      String last = lines.get(lines.size() - 1);
      return last.matches("(jobd|/.*:[0-9]+): .*")
          ? last.replaceFirst("^jobd: ", "")
          : lines.stream()
                  .skip(Math.max(0, lines.size() - MAX_CAUSE_LINES))
                  .map(line -> Text.shorten(line, 300))
                  .collect(joining("; "))
              + "; see "
              + paths.log();
    } catch (IOException e) {
      throw SetupException.cannot("read " + paths.log(), e);
    }
  }

  /** Stops the daemon and waits until it has exited. Returns false if no daemon was running. */
  public static boolean stop(DaemonPaths paths, boolean now)
      throws SetupException, InterruptedException {
    // Use the real socket: a system daemon's symlink may have been deleted, and only root could
    // recreate it.
    Path socket = paths.boundSocket();
    try {
      if (!awaitSocket(paths)) {
        // Root must not write where the service user could have planted symlinks.
        if (now && !paths.system()) {
          OrphanedRuns.kill(paths.state());
        }
        return false;
      }
      DaemonClient.CommandResult answer =
          now
              ? DaemonClient.call(socket, "jobd", "stop", "--now")
              : DaemonClient.call(socket, "jobd", "stop");
      if (answer.status() != 0) {
        throw new SetupException(answer.err().strip().replaceFirst("^jsh: ", ""));
      }
      DaemonLock.awaitRelease(paths.state());
      return true;
    } catch (IOException e) {
      throw SetupException.cannot("stop the daemon on " + paths.socket(), e);
    }
  }

  /**
   * Returns whether a daemon is running. A daemon that holds the lock but has no socket is about to
   * create the socket or to exit, so this waits to see which.
   */
  private static boolean awaitSocket(DaemonPaths paths)
      throws IOException, SetupException, InterruptedException {
    long deadline = EventLoop.millis() + SOCKET_TIMEOUT_MILLIS;
    while (!DaemonClient.isListening(paths.boundSocket())) {
      if (!DaemonLock.isHeld(paths.state())) {
        return false;
      }
      if (EventLoop.millis() > deadline) {
        throw new SetupException(
            "a jobd holds the lock in "
                + paths.state()
                + ", but does not listen on "
                + paths.boundSocket()
                + "; see its log, and try again or send it SIGTERM");
      }
      Thread.sleep(POLL_MILLIS);
    }
    return true;
  }
}
