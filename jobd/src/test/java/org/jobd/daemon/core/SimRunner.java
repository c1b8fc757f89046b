package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/** A fake {@link DetachedRunner}. Its runs and their records outlive a daemon, but not a reboot. */
final class SimRunner implements DetachedRunner {
  /** One start of a task. */
  static final class Run {
    final Key key;
    final String host;
    final Allocation allocation;
    final long startedMicros;
    long endedMicros;
    Result result;

    Run(Key key, String host, Allocation allocation, long startedMicros) {
      this.key = key;
      this.host = host;
      this.allocation = allocation;
      this.startedMicros = startedMicros;
    }
  }

  final Map<Key, Run> records = new LinkedHashMap<>();

  /** How long each run takes here, and how it ends. */
  LongSupplier millis = () -> 100;

  ToIntFunction<RunId> status = run -> 0;

  private final SimHost host;
  private long epoch;

  SimRunner(SimHost host) {
    this.host = host;
  }

  void handOverToNewDaemon() {
    for (Run run : List.copyOf(records.values())) {
      host.node
          .detachedRuns()
          .adopt(
              run.key,
              run.allocation.ticket(),
              run.allocation.holder(),
              run.allocation.items(),
              run.allocation.grantedMillis());
      if (run.result != null) {
        host.node.detachedRuns().ended(run.key, new FromJob.Ended(run.result));
      }
    }
  }

  /** Simulates a power cut, which ends every run and loses some records at random. */
  void reboot() {
    epoch++;
    records.values().forEach(run -> end(run, Result.ABANDONED));
    records.values().removeIf(run -> host.simulation.random.nextBoolean());
  }

  @Override
  public long epoch() {
    return epoch;
  }

  @Override
  public void start(Key key, Allocation allocation, BatchCommand.TaskLaunch start) {
    Run run = new Run(key, host.name, allocation, host.simulation.micros());
    String queue = allocation.ticket().queue();
    assertThat(records.values())
        .as("one job of a queue at a time")
        .noneMatch(
            other ->
                other.result == null
                    && !queue.isEmpty()
                    && other.allocation.ticket().queue().equals(queue));
    assertThat(records.values())
        .as("an item goes to one job at a time")
        .filteredOn(other -> other.result == null)
        .allMatch(other -> Collections.disjoint(gpusOf(other.allocation), gpusOf(allocation)));
    records.put(key, run);
    host.simulation.runs.add(run);
    assertThat(
            records.values().stream()
                .filter(other -> other.result == null)
                .mapToInt(other -> other.allocation.heldSlots())
                .sum())
        .isLessThanOrEqualTo(host.slots);
    if (start.launch().streams().stdout() == Launch.StreamKind.DEV_NULL) {
      return; // a share of a multi-host task, which lasts until it is told to end
    }
    host.simulation.after(
        Math.min(
            millis.getAsLong(),
            allocation.ticket().resources().timeLimitMillis() == 0
                ? Long.MAX_VALUE
                : allocation.ticket().resources().timeLimitMillis()),
        () -> end(run, new Result(Result.Ending.EXITED, status.applyAsInt(key.run()), 0, 1, 1, 1)));
  }

  static List<String> gpusOf(Allocation allocation) {
    return allocation.items().getOrDefault("gpu", List.of());
  }

  private void end(Run run, Result result) {
    if (run.result == null) {
      run.result = result;
      run.endedMicros = host.simulation.micros();
      if (host.node != null) {
        host.whenAwake(
            host.node, () -> host.node.detachedRuns().ended(run.key, new FromJob.Ended(result)));
      }
    }
  }

  @Override
  public void order(Key key, ToJob order) {
    Run run = records.get(key);
    Result.Ending ending =
        order instanceof ToJob.Evict ? Result.Ending.EVICTED : Result.Ending.SIGNALLED;
    if (!(order instanceof ToJob.LowerPriority)) {
      host.simulation.after(1, () -> end(run, new Result(ending, 15, 0, 1, 1, 1)));
    }
  }

  @Override
  public void discard(Key key) {
    records.remove(key);
  }
}
