package org.jobd.daemon.core;

import java.util.List;
import java.util.Set;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobStatus;

/** A builder that submits a detached job to a simulated host. */
final class SimSubmission {
  private String user = "ann";
  private Set<String> hosts = Set.of();
  private ArraySpec array = ArraySpec.NONE;
  private int cpus = 1;
  private long memoryBytes;
  private boolean exclusive;
  private long limitMillis;
  private int ranks;
  private int priority;
  private boolean preemptible;
  private List<Requirement> requirements = List.of();
  private Checkpoint checkpoint = Checkpoint.NONE;

  static SimSubmission job() {
    return new SimSubmission();
  }

  SimSubmission by(String name) {
    user = name;
    return this;
  }

  SimSubmission on(String... names) {
    hosts = Set.of(names);
    return this;
  }

  SimSubmission tasks(int count) {
    array = ArraySpec.parse("1-" + count);
    return this;
  }

  SimSubmission cpus(int count) {
    cpus = count;
    return this;
  }

  SimSubmission memory(long bytes) {
    memoryBytes = bytes;
    return this;
  }

  SimSubmission exclusive() {
    exclusive = true;
    return this;
  }

  SimSubmission time(long millis) {
    limitMillis = millis;
    return this;
  }

  SimSubmission ranks(int count) {
    ranks = count;
    return this;
  }

  SimSubmission priority(int value) {
    priority = value;
    return this;
  }

  SimSubmission preemptible() {
    preemptible = true;
    return this;
  }

  SimSubmission require(String text) {
    requirements = Requirement.parse(text);
    return this;
  }

  SimSubmission checkpoint() {
    checkpoint = new Checkpoint("USR1", 0);
    return this;
  }

  Constraints constraints() {
    return new Constraints(
        user,
        "gcc",
        hosts,
        cpus,
        List.of(),
        "",
        true,
        new ResourceRequest(
            cpus,
            memoryBytes,
            exclusive,
            limitMillis,
            ranks,
            priority,
            preemptible,
            requirements,
            checkpoint));
  }

  Submitted from(SimHost host) {
    return new Submitted(
        host,
        host.store.submit(
            new BatchSpec("job", constraints(), array, false, 0, false, 0),
            new JobControls(false, false, List.of())));
  }

  /** A submitted job, for asking what has become of it. */
  record Submitted(SimHost origin, long number) {
    List<SimRunner.Run> runs() {
      return origin.simulation.runs.stream()
          .filter(run -> run.key.keeper().equals(origin.name) && run.key.run().job() == number)
          .toList();
    }

    List<String> hosts() {
      return runs().stream().map(run -> run.host).toList();
    }

    long startedMillis() {
      return runs().get(0).startedMicros / 1000;
    }

    String reason() {
      return origin.node.batch().find(number).orElseThrow().reason();
    }

    JobStatus stored() {
      return origin.store.jobs.get(number);
    }

    void cancel() {
      origin.node.batch().cancel(List.of(number), "enough");
    }
  }
}
