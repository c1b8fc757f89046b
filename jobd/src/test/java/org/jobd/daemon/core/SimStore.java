package org.jobd.daemon.core;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;

/** A fake {@link JobStore} on a disk that can fill up. A crash loses uncommitted writes. */
final class SimStore implements JobStore {
  private static final BatchCommand COMMAND =
      new BatchCommand(
          new Program(Bytes.list("true"), Environment.EMPTY, Bytes.EMPTY),
          ByteBuffer.allocate(0),
          0,
          new OutputFiles(Bytes.of("/d"), Bytes.of("out"), Bytes.of("out")),
          Bytes.of("then"),
          Bytes.of("/d"));

  final Map<Long, JobStatus> jobs = new TreeMap<>();
  boolean full;

  /** Whether a commit now and then takes so long that a grant expires. */
  boolean stalls;

  private final SimHost host;
  private final Map<Long, BatchSpec> specs = new HashMap<>();
  private final Map<Long, JobControls> controls = new HashMap<>();
  private final Map<Long, Map<Integer, TaskStatus>> tasks = new HashMap<>();
  private final List<Runnable> writes = new ArrayList<>();
  private final List<Runnable> afterCommit = new ArrayList<>();
  private Optional<String> error = Optional.empty();

  SimStore(SimHost host) {
    this.host = host;
  }

  long submit(BatchSpec spec, JobControls first) {
    long number = jobs.size() + 1L;
    JobStatus job =
        new JobStatus(
            number + "@" + host.name,
            "job",
            spec.constraints().user(),
            spec.constraints().type(),
            JobStatus.State.QUEUED,
            "",
            "",
            ExitStatus.NONE,
            0,
            new JobStatus.TaskCounts(spec.tasks(), 0, 0, 0),
            new JobStatus.Usage(host.simulation.millis(), 0, 0, 0, 0, 0));
    jobs.put(number, job);
    specs.put(number, spec);
    controls.put(number, first);
    tasks.put(number, new TreeMap<>());
    host.node.batch().add(job, spec, first);
    return number;
  }

  List<SavedJob> reopen() {
    writes.clear();
    afterCommit.clear();
    error = Optional.empty();
    return jobs.values().stream()
        .filter(job -> !job.state().hasEnded())
        .map(
            job -> {
              Collection<TaskStatus> started = tasks.get(job.number()).values();
              BitSet ended = new BitSet();
              started.stream()
                  .filter(task -> task.state().hasEnded())
                  .forEach(task -> ended.set(task.ordinal()));
              BitSet succeeded = new BitSet();
              started.stream()
                  .filter(task -> task.state() == JobStatus.State.FINISHED)
                  .forEach(task -> succeeded.set(task.ordinal()));
              return new SavedJob(
                  job,
                  specs.get(job.number()),
                  controls.get(job.number()),
                  ended,
                  succeeded,
                  started.stream().filter(task -> !task.state().hasEnded()).toList());
            })
        .toList();
  }

  @Override
  public void put(JobStatus job, JobControls now) {
    write(
        () -> {
          jobs.put(job.number(), job);
          controls.put(job.number(), now);
        });
  }

  @Override
  public void put(long job, TaskStatus task) {
    write(() -> tasks.get(job).put(task.ordinal(), task));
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
            done.accept(Optional.of(COMMAND));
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
