package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.wire.FromJob;

/** A caller and its job. */
final class SimJob implements Job.Listener {
  enum Outcome {
    SUCCEEDED,
    REFUSED,
    LOST,
    UNSHARED,
    CALLER_GONE
  }

  static final FromJob.NotStarted LAPSED =
      new FromJob.NotStarted(FromJob.Obstacle.LEASE, "its grant lapsed");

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
  boolean readOnly;
  private Runnable removeToken = () -> {};
  private int tokenOrders;
  private Runnable kill = () -> {};

  SimJob(SimHost origin, Needs needs, long millis) {
    this.origin = origin;
    this.job = new Job(origin.simulation.jobs.size() + "@" + origin.name, "job", needs, this);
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
    link.toExecutor(() -> SimProcess.start(this, link, grant));
    kill =
        () ->
            link.toExecutor(
                () ->
                    Optional.ofNullable(link.processes.get(grant.ticket()))
                        .ifPresent(SimProcess::kill));
  }

  void notStarted() {
    if (outcome == null) {
      origin.node.placement().notStarted(job, LAPSED);
    }
  }

  void notThere() {
    if (outcome == null) {
      origin
          .node
          .placement()
          .notStarted(job, new FromJob.NotStarted(FromJob.Obstacle.DIRECTORY, "not there"));
    }
  }

  @Override
  public void unshared(String reason, boolean workingDirectory) {
    end(Outcome.UNSHARED, reason);
  }

  @Override
  public void placeToken(Directory directory, String token) {
    if (!readOnly) {
      Set<String> disk =
          origin.simulation.tokens.computeIfAbsent(
              origin.disk(directory.path().toString()), name -> new HashSet<>());
      disk.add(token);
      origin.simulation.tokensWritten++;
      removeToken = () -> disk.remove(token);
    }
    tokenDone(readOnly ? "Read-only file system" : "");
  }

  @Override
  public void removeToken() {
    removeToken.run();
    tokenDone("");
  }

  private void tokenDone(String trouble) {
    Node daemon = origin.node;
    int order = ++tokenOrders;
    origin.simulation.afterMicros(
        50,
        () ->
            origin.whenAwake(
                daemon,
                () -> {
                  if (order == tokenOrders) {
                    daemon.placement().tokenDone(job, trouble);
                  }
                }));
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
    removeToken.run();
    outcome = how;
    message = why;
    endedMicros = origin.simulation.micros();
    origin.submitted.remove(this);
  }
}
