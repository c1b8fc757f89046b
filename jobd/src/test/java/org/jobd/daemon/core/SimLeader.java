package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;

/** One term of a leading controller: a real {@link Batch}, on a store that commits through Raft. */
final class SimLeader implements JobStore {
  private record Waiter(Runnable committed, Runnable failed) {}

  final QueueTerm term;
  final Batch batch;

  private final SimHost host;
  private final SimReplica replica;
  private final SimQueue queue;
  private List<Consumer<SimTables>> writes = new ArrayList<>();
  private List<Waiter> waiting = new ArrayList<>();
  private List<Waiter> inRound;
  private boolean isOver;

  SimLeader(SimHost host, SimReplica replica, QueueTerm term) {
    this.host = host;
    this.replica = replica;
    this.term = term;
    this.queue = host.simulation.queue;
    assertThat(queue.leaders.put(term, host.name)).as("a term has one leader, once").isNull();
    assertThat(queue.leaders.keySet())
        .as("there is one queue")
        .allMatch(other -> other.queue() == term.queue());
    SimTables tables = queue.tablesAfter(host.disk.changes());
    if (queue.leaders.keySet().stream().allMatch(other -> other.term() <= term.term())) {
      assertThat(tables.jobs.keySet()).as("no id is lost").containsAll(queue.acknowledged);
    }
    this.batch = host.node.lead(term, this);
    batch.restore(tables.unfinished());
  }

  /** Returns the job's number, which is in {@link SimQueue#acknowledged} once a majority has it. */
  long submit(BatchSpec spec) {
    long number = queue.newJobNumber();
    JobStatus job =
        SimTables.newJob(
            number + "@" + spec.constraints().origin().orElseThrow().host(),
            spec,
            host.simulation.millis());
    JobControls free = new JobControls(false, false, List.of());
    writes.add(tables -> tables.add(job, spec, free));
    await(
        0,
        () -> {
          queue.acknowledged.add(number);
          batch.add(job, spec, free);
        },
        () -> {});
    return number;
  }

  void end() {
    isOver = true;
    host.node.resign();
    Stream.concat(Stream.ofNullable(inRound).flatMap(List::stream), waiting.stream())
        .forEach(waiter -> replica.schedule(0, waiter.failed));
    inRound = List.of();
  }

  private void await(long withinMillis, Runnable committed, Runnable failed) {
    if (isOver) {
      replica.schedule(0, failed);
    } else {
      waiting.add(new Waiter(committed, failed));
      replica.schedule(withinMillis, this::startRound);
    }
  }

  private void startRound() {
    if (inRound != null || waiting.isEmpty()) {
      return;
    }
    byte[] change = queue.propose(writes, host.simulation.random);
    inRound = waiting;
    writes = new ArrayList<>();
    waiting = new ArrayList<>();
    // The delay lets a pause or a fail-over come between a commit and what follows from it.
    replica.replica.commit(
        term,
        change,
        () -> replica.schedule(host.simulation.random.nextInt(20), this::finishRound));
  }

  private void finishRound() {
    if (!isOver) {
      List<Waiter> done = inRound;
      inRound = null;
      done.forEach(waiter -> waiter.committed.run());
      startRound();
    }
  }

  @Override
  public void put(JobStatus job, JobControls controls) {
    writes.add(tables -> tables.put(job, controls));
    afterCommit(() -> {});
  }

  @Override
  public void put(long job, TaskStatus task) {
    writes.add(tables -> tables.put(job, task));
    afterCommit(() -> {});
  }

  @Override
  public void put(long job, AttemptStatus attempt) {}

  @Override
  public void commit(
      long job,
      int argumentPosition,
      Consumer<Optional<BatchCommand>> done,
      Consumer<String> failed) {
    await(0, () -> done.accept(Optional.of(SimTables.COMMAND)), () -> failed.accept("deposed"));
  }

  @Override
  public void afterCommit(Runnable action) {
    await(50, action, () -> {});
  }

  @Override
  public void ifKnown(long job, Runnable action) {
    await(0, action, () -> {});
  }

  @Override
  public Optional<String> error() {
    return Optional.empty();
  }
}
