package org.jobd.daemon.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.IntFunction;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/** The streams of a {@link TaskSet}. Each task may get a copy of stdin. */
public final class MergedOutput implements JobStreams {
  /** The memory for all the tasks' output windows, beyond each window's small initial size. */
  private static final long WINDOW_BUDGET_BYTES = 512 << 10;

  private static final long STALL_MILLIS = 3000;

  private final EventLoop loop;
  private final Launcher launcher;
  private final TaskSet.Output output;
  private final MemoryBudget windowBudget = new MemoryBudget(WINDOW_BUDGET_BYTES);
  private final StdinTee stdin;
  private final Map<String, JobPort> running = new HashMap<>();
  private EventLoop.Timer watchdog;
  private final List<PrefixedLines> streams;
  private final PrefixedLines.Source diagnostics;
  private final Map<String, TaskOutput> taskOutputs = new LinkedHashMap<>();
  private @Nullable GatheredOutput gatheredOutput;
  private @Nullable Runnable whenPrinted;

  /** One task's output. */
  private final class TaskOutput {
    private final String task;
    private final List<PrefixedLines.Source> sources;
    private boolean ended;

    /** Writes that arrive while the task's gathered stdout is being printed; otherwise null. */
    private @Nullable Queue<Runnable> backlog;

    private TaskOutput(TaskSet.Task task) {
      this.task = task.name();
      this.sources = streams.stream().map(stream -> stream.source(task.prefix())).toList();
    }

    /** The callback runs once the data has stopped counting against the task's output window. */
    void add(int fd, byte[] data, Runnable delivered) {
      if (fd == 1 && gatheredOutput != null) {
        if (gatheredOutput.add(task, data)) {
          delivered.run();
          return;
        }
        stopGathering(gatheredOutput);
      }
      inOrder(() -> sources.get(fd - 1).add(data, delivered));
    }

    void end() {
      ended = true;
      inOrder(() -> sources.forEach(PrefixedLines.Source::end));
    }

    private void printGathered(byte[] gathered) {
      Queue<Runnable> later =
          new ArrayDeque<>(ended ? List.of(sources.get(0)::end) : List.<Runnable>of());
      backlog = later;
      GatheredOutput.printInPieces(
          sources.get(0),
          gathered,
          0,
          () -> {
            backlog = null;
            later.forEach(Runnable::run);
            finishIfPrinted();
          });
    }

    private void inOrder(Runnable writing) {
      if (backlog != null) {
        backlog.add(writing);
      } else {
        writing.run();
      }
    }
  }

  /** {@code budget} pays for output that is held back: incomplete lines and gathered output. */
  public MergedOutput(
      EventLoop loop, Launcher launcher, Request request, MemoryBudget budget, TaskSet tasks) {
    this.loop = loop;
    this.launcher = launcher;
    this.output = tasks.output();
    stdin =
        new StdinTee(
            request.launch().streams().stdin() == Launch.StreamKind.PIPE
                ? tasks.names()
                : List.of(),
            launcher::order);
    IntFunction<PrefixedLines> lines =
        fd ->
            new PrefixedLines(
                (data, written) -> launcher.write(fd, data, written), loop::soon, budget);
    PrefixedLines stdout = lines.apply(1);
    streams = List.of(stdout, launcher.invocation().stdio().merged() ? stdout : lines.apply(2));
    diagnostics = streams.get(1).source(tasks.origin().messagePrefix + ": ");
    gatheredOutput =
        output == TaskSet.Output.GATHERED
            ? new GatheredOutput(tasks.names(), budget, stdout)
            : null;
    tasks.tasks().forEach(task -> taskOutputs.put(task.name(), new TaskOutput(task)));
    stdin.requestPiece();
    watchdog = loop.after(STALL_MILLIS, this::checkForStall);
  }

  @Override
  public MemoryBudget outputBudget() {
    return windowBudget;
  }

  @Override
  public void attach(String task, JobPort command) {
    running.put(task, command);
    stdin.missedInput().ifPresent(command::send);
  }

  @Override
  public void detach(String task) {
    running.remove(task);
  }

  @Override
  public void input(ByteBuffer piece) {
    ToJob.Input input = stdin.arrived(piece);
    running.values().forEach(command -> command.send(input));
  }

  @Override
  public void inputTaken(String task, long bytes) {
    stdin.taken(task, bytes);
  }

  @Override
  public void output(String task, FromJob.Output piece, Runnable delivered) {
    if (output == TaskSet.Output.UNBUFFERED) {
      launcher.write(piece.fd(), piece.data(), delivered);
      return;
    }
    byte[] data = new byte[piece.data().remaining()];
    piece.data().get(data);
    requireNonNull(taskOutputs.get(task)).add(piece.fd(), data, delivered);
  }

  @Override
  public void taskEnded(String task) {
    requireNonNull(taskOutputs.get(task)).end();
    stdin.ended(task);
  }

  @Override
  public void printDiagnostic(String message) {
    diagnostics.add((Text.printable(message) + "\n").getBytes(UTF_8), () -> {});
  }

  private void checkForStall() {
    if (streams.stream().distinct().anyMatch(PrefixedLines::checkStalled)) {
      streams.forEach(PrefixedLines::startSplitting);
      printDiagnostic(
          "lines are over the limit of 16 MiB and hold each other up, so they are split");
    } else {
      watchdog = loop.after(STALL_MILLIS, this::checkForStall);
    }
  }

  /**
   * Gives up gathering because memory has run out. From here on, each task's lines are printed as
   * they arrive.
   */
  private void stopGathering(GatheredOutput full) {
    gatheredOutput = null;
    printDiagnostic(
        "the outputs are over the limit of 16 MiB for --gather, so they are not merged");
    taskOutputs.forEach((task, taskOutput) -> taskOutput.printGathered(full.take(task)));
    full.close();
  }

  @Override
  public void flush(Runnable printed) {
    if (gatheredOutput != null) {
      gatheredOutput.print(printed);
    } else {
      whenPrinted = printed;
      finishIfPrinted();
    }
  }

  private void finishIfPrinted() {
    if (whenPrinted != null
        && taskOutputs.values().stream().allMatch(taskOutput -> taskOutput.backlog == null)) {
      whenPrinted.run();
    }
  }

  @Override
  public void close() {
    watchdog.cancel();
    streams.forEach(PrefixedLines::close);
    if (gatheredOutput != null) {
      gatheredOutput.close();
    }
  }
}
