package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.jobd.jsh.job.Needs;

/** A caller and its job. */
final class SimJob implements Job.Listener {
  enum Outcome {
    SUCCEEDED,
    REFUSED,
    LOST,
    CALLER_GONE
  }

  final SimHost origin;
  final Job job;
  final long millis;
  final long submittedMicros;
  long startedMicros = -1;
  long endedMicros;
  String host = "";
  Outcome outcome;
  String message;
  SimProcess process;
  private Runnable kill = () -> {};

  SimJob(SimHost origin, Needs needs, long millis) {
    this.origin = origin;
    this.job =
        new Job(origin.simulation.jobs.size() + "@" + origin.name, "job", "user", needs, this);
    this.millis = millis;
    this.submittedMicros = origin.simulation.micros();
  }

  boolean started() {
    return process != null;
  }

  long waitedMillis() {
    return (startedMicros - submittedMicros) / 1000;
  }

  void cancel() {
    origin.node.placement().remove(job);
    kill.run();
    end(Outcome.CALLER_GONE, "");
  }

  @Override
  public void granted(Job.Grant grant) {
    SimLink link = origin.outbound.get(grant.host());
    link.toExecutor(() -> SimProcess.start(this, link, grant.ticket()));
    kill =
        () ->
            link.toExecutor(
                () ->
                    Optional.ofNullable(link.processes.get(grant.ticket()))
                        .ifPresent(SimProcess::kill));
  }

  void notStarted() {
    if (outcome == null) {
      origin.node.placement().notStarted(job, "its grant lapsed");
    }
  }

  void reaped(boolean completed) {
    if (outcome == null) {
      origin.node.placement().remove(job);
      end(completed ? Outcome.SUCCEEDED : Outcome.LOST, "ended by " + host);
    }
  }

  @Override
  public void refused(String reason) {
    assertThat(started()).as("a refused job never ran").isFalse();
    end(Outcome.REFUSED, reason);
  }

  @Override
  public void lost(String reason) {
    assertThat(process != null && process.alive)
        .as("a job that is reported lost is dead")
        .isFalse();
    kill.run();
    end(Outcome.LOST, reason);
  }

  void end(Outcome how, String why) {
    assertThat(outcome).as("a job ends once").isNull();
    outcome = how;
    message = why;
    endedMicros = origin.simulation.micros();
    origin.submitted.remove(this);
  }
}
