package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.build.BuildQueue;

/** A simulated make, which starts its ready jobs in the order of its makefile. */
final class SimBuild {
  private static final long START_MICROS = 1000;

  final Map<String, SimJob> jobs = new LinkedHashMap<>();

  /** Whether a job's command names the files that it waits for. */
  boolean namesInputs = true;

  int window = 300;

  /** The ids of the jobs on the last run's critical path. */
  List<String> criticalPath = List.of();

  private final SimHost host;
  private final List<SimCommand> makefile;

  SimBuild(SimHost host, List<SimCommand> makefile) {
    this.host = host;
    this.makefile = makefile;
  }

  /** Builds everything, and returns how long that took. */
  long run() {
    Simulation cluster = host.simulation;
    long start = cluster.millis();
    BuildQueue queue = host.node.attached().beginBuild(1);
    jobs.clear();
    while (jobs.size() < makefile.size() || !host.submitted.isEmpty()) {
      makefile.stream()
          .filter(command -> host.submitted.size() < window && isReady(command))
          .findFirst()
          .ifPresent(
              command -> jobs.put(command.name(), host.submit(shown(command), Optional.of(queue))));
      cluster.run(START_MICROS / 1000);
      assertThat(cluster.millis() - start).isLessThan(3_600_000);
    }
    criticalPath = queue.criticalPath(100);
    host.node.attached().endBuild(queue);
    assertThat(jobs.values()).allMatch(job -> job.outcome == SimJob.EndState.SUCCEEDED);
    return cluster.millis() - start;
  }

  private boolean isReady(SimCommand command) {
    return !jobs.containsKey(command.name())
        && command.inputs().stream()
            .allMatch(input -> jobs.containsKey(input) && jobs.get(input).outcome != null);
  }

  private SimCommand shown(SimCommand command) {
    return namesInputs ? command : new SimCommand(command.name(), command.millis());
  }
}
