package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs lines in bash, each in a session of its own, with an environment that holds little else. */
final class Shell {
  static final Path DIST =
      Path.of(System.getProperty("dist", "../target/dist")).toAbsolutePath().normalize();
  static final long PATIENCE_SECONDS = Long.getLong("patience", 90);
  private static final ObjectMapper JSON = new ObjectMapper();

  /** What a line printed, as one character a byte, and its status; 128 + N stands for signal N. */
  record Outcome(int status, String out, String err) {}

  /** A line that has been started. Begin it with {@code exec} to signal the command itself. */
  record Started(String line, Process process, Path outFile, Path errFile) {
    Outcome outcome() {
      return outcome(PATIENCE_SECONDS);
    }

    Outcome outcome(long patienceSeconds) {
      try {
        assertThat(process.waitFor(patienceSeconds, TimeUnit.SECONDS))
            .as("%s ends; it said: %s", line, Disk.read(errFile))
            .isTrue();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
      return new Outcome(process.exitValue(), Disk.read(outFile), Disk.read(errFile));
    }

    void signal(String name) {
      Processes.signal(name, process.pid());
    }

    /** As a terminal does for Ctrl-C. */
    void signalGroup(String name) {
      Processes.signal(name, -process.pid());
    }
  }

  private final Path home;
  private final Path directory;
  private final Map<String, String> environment;
  private final List<String> prefix;
  private final List<Process> started;

  /** The home folder also takes the lines' output. */
  Shell(Path home, Path directory) {
    this(home, directory, new HashMap<>(), List.of(), new ArrayList<>());
    environment.put("PATH", DIST.resolve("bin") + ":" + System.getenv("PATH"));
    environment.put("HOME", home.toString());
    environment.put("JAVA_HOME", System.getProperty("java.home"));
  }

  private Shell(
      Path home,
      Path directory,
      Map<String, String> environment,
      List<String> prefix,
      List<Process> started) {
    this.home = home;
    this.directory = directory;
    this.environment = environment;
    this.prefix = prefix;
    this.started = started;
  }

  Shell with(String variable, Object value) {
    Map<String, String> more = new HashMap<>(environment);
    more.put(variable, value.toString());
    return new Shell(home, directory, more, prefix, started);
  }

  Shell firstInPath(Path folder) {
    return with("PATH", folder + ":" + environment.get("PATH"));
  }

  /** Returns a shell that is started through a command such as {@code unshare}. */
  Shell through(String... command) {
    return new Shell(
        home,
        directory,
        environment,
        Stream.concat(prefix.stream(), Stream.of(command)).toList(),
        started);
  }

  Started start(String line) {
    try {
      Path out = Files.createTempFile(home, "out", "");
      Path err = Files.createTempFile(home, "err", "");
      // The JVM's children inherit blocked and ignored signals, which a user's would not.
      List<String> command = new ArrayList<>(List.of("setsid", "env", "--default-signal"));
      command.addAll(prefix);
      command.addAll(List.of("bash", "-c", line));
      ProcessBuilder builder =
          new ProcessBuilder(command)
              .directory(directory.toFile())
              .redirectInput(new File("/dev/null"))
              .redirectOutput(out.toFile())
              .redirectError(err.toFile());
      builder.environment().clear();
      builder.environment().putAll(environment);
      Process process = builder.start();
      started.add(process);
      return new Started(line, process, out, err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Outcome run(String line) {
    return start(line).outcome();
  }

  /** Returns the stdout of a line that must succeed. */
  String out(String line) {
    Outcome outcome = run(line);
    assertThat(outcome.status).as("the status of %s, which said: %s", line, outcome.err).isZero();
    return outcome.out;
  }

  /** Returns the words that a line printed. */
  List<String> words(String line) {
    return Pattern.compile("\\S+").matcher(out(line)).results().map(MatchResult::group).toList();
  }

  JsonNode json(String line) {
    try {
      return JSON.readTree(out(line));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Kills what this shell, and those made from it, started and left running. */
  void killAll() {
    started.forEach(process -> Processes.killFamily(process.toHandle()));
    started.clear();
  }
}
