package org.jobd.daemon.core;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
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

/** The rows of a simulated database of jobs. */
final class SimTables {
  static final BatchCommand COMMAND =
      new BatchCommand(
          new Program(Bytes.list("true"), Environment.EMPTY, Bytes.EMPTY),
          ByteBuffer.allocate(0),
          0,
          new OutputFiles(Bytes.of("/d"), Bytes.of("out"), Bytes.of("out")),
          Bytes.of("then"),
          Bytes.of("/d"));

  final Map<Long, JobStatus> jobs = new TreeMap<>();
  private final Map<Long, BatchSpec> specs = new HashMap<>();
  private final Map<Long, JobControls> controls = new HashMap<>();
  private final Map<Long, Map<Integer, TaskStatus>> tasks = new HashMap<>();

  static JobStatus newJob(String id, BatchSpec spec, long millis) {
    return new JobStatus(
        id,
        "job",
        spec.constraints().user(),
        spec.constraints().type(),
        JobStatus.State.QUEUED,
        "",
        "",
        ExitStatus.NONE,
        0,
        new JobStatus.TaskCounts(spec.tasks(), 0, 0, 0),
        new JobStatus.Usage(millis, 0, 0, 0, 0, 0));
  }

  void add(JobStatus job, BatchSpec spec, JobControls first) {
    put(job, first);
    specs.put(job.number(), spec);
    tasks.put(job.number(), new TreeMap<>());
  }

  void put(JobStatus job, JobControls now) {
    jobs.put(job.number(), job);
    controls.put(job.number(), now);
  }

  void put(long job, TaskStatus task) {
    tasks.get(job).put(task.ordinal(), task);
  }

  Collection<TaskStatus> tasksOf(long job) {
    return tasks.get(job).values();
  }

  List<JobStore.SavedJob> unfinished() {
    return jobs.values().stream()
        .filter(job -> !job.state().hasEnded())
        .map(
            job ->
                new JobStore.SavedJob(
                    job,
                    specs.get(job.number()),
                    controls.get(job.number()),
                    ordinals(job, JobStatus.State::hasEnded),
                    ordinals(job, JobStatus.State.FINISHED::equals),
                    tasksOf(job.number()).stream()
                        .filter(task -> !task.state().hasEnded())
                        .toList()))
        .toList();
  }

  private BitSet ordinals(JobStatus job, Predicate<JobStatus.State> wanted) {
    BitSet ordinals = new BitSet();
    tasksOf(job.number()).stream()
        .filter(task -> wanted.test(task.state()))
        .forEach(task -> ordinals.set(task.ordinal()));
    return ordinals;
  }
}
