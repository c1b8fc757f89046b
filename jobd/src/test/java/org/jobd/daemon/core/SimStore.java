package org.jobd.daemon.core;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;

/** A fake {@link JobStore} on a disk that can fill up. A crash loses uncommitted writes. */
final class SimStore implements JobStore {
  private final SimTables tables = new SimTables();
  final Map<Long, JobStatus> jobs = tables.jobs;
  final List<AttemptStatus> attempts = new ArrayList<>();
  boolean full;

  /** Whether a commit now and then takes so long that a grant expires. */
  boolean stalls;

  private final SimHost host;
  private final List<Runnable> writes = new ArrayList<>();
  private final List<Runnable> afterCommit = new ArrayList<>();
  private Optional<String> error = Optional.empty();

  SimStore(SimHost host) {
    this.host = host;
  }

  long submit(BatchSpec spec, JobControls first) {
    long number = jobs.size() + 1L;
    JobStatus job = SimTables.newJob(number + "@" + host.name, spec, host.simulation.millis());
    tables.add(job, spec, first);
    host.node.batch().add(job, spec, first);
    return number;
  }

  List<SavedJob> reopen() {
    writes.clear();
    afterCommit.clear();
    error = Optional.empty();
    return tables.unfinished();
  }

  @Override
  public void put(JobStatus job, JobControls now) {
    write(() -> tables.put(job, now));
  }

  @Override
  public void put(long job, TaskStatus task) {
    write(() -> tables.put(job, task));
  }

  @Override
  public void put(long job, AttemptStatus attempt) {
    write(() -> attempts.add(attempt));
  }

  private void write(Runnable change) {
    writes.add(change);
    commit(50, () -> {});
  }

  @Override
  public void commit(
      long job,
      int argumentPosition,
      Consumer<Optional<BatchCommand>> done,
      Consumer<String> failed) {
    commit(
        stalls && host.simulation.random.nextInt(50) == 0 ? 4000 : 2,
        () -> {
          if (full) {
            failed.accept(error.orElseThrow());
          } else {
            done.accept(Optional.of(SimTables.COMMAND));
          }
        });
  }

  private void commit(long millis, Runnable next) {
    Node daemon = host.node;
    host.simulation.after(
        millis,
        () ->
            host.whenAwake(
                daemon,
                () -> {
                  if (full && error.isEmpty()) {
                    retry();
                  }
                  error = full ? Optional.of("the disk is full") : Optional.empty();
                  if (!full) {
                    List<Runnable> due =
                        Stream.concat(writes.stream(), afterCommit.stream()).toList();
                    writes.clear();
                    afterCommit.clear();
                    due.forEach(Runnable::run);
                  }
                  next.run();
                }));
  }

  private void retry() {
    commit(
        2000,
        () -> {
          if (full) {
            retry();
          }
        });
  }

  @Override
  public void afterCommit(Runnable action) {
    afterCommit.add(action);
    commit(50, () -> {});
  }

  @Override
  public void ifKnown(long job, Runnable action) {
    commit(1, action);
  }

  @Override
  public Optional<String> error() {
    return error;
  }
}
