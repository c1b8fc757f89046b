package org.jobd.jsh.query;

import static java.util.stream.Collectors.joining;

import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;

/**
 * A snapshot of a detached job and its tasks.
 *
 * @param ended the ordinals of the tasks that will not run again
 * @param succeeded those of them that have succeeded, or that a retry has left out
 * @param tasks some of the tasks that have been started, as the query says
 * @param task the tasks that the query has named, as in {@link JobId#task}
 */
public record JobDetail(
    JobStatus job,
    BatchSpec spec,
    JobControls controls,
    BitSet ended,
    BitSet succeeded,
    OutputFiles outputs,
    List<TaskStatus> tasks,
    String task) {
  /** A generous guess at the size of a task on the wire, and of a job's fixed part. */
  private static final int TASK_BYTES = 200;

  private static final int JOB_BYTES = 400;

  /** Returns the job's id in its whole form, with the tasks that were named. */
  public JobId id() {
    return new JobId(job.number(), job.jobId().host(), task);
  }

  /** Returns the ordinals of the tasks that were named. */
  public BitSet selected() {
    return spec.select(task);
  }

  /** Returns the listed tasks that were named. The epilog belongs only to the whole job. */
  public List<TaskStatus> selectedTasks() {
    BitSet selected = selected();
    return task.isEmpty()
        ? tasks
        : tasks.stream().filter(one -> selected.get(one.ordinal())).toList();
  }

  /**
   * Returns the status of the named tasks, as if they were a job. Its figures cover only the listed
   * tasks.
   */
  public JobStatus selectedStatus() {
    if (task.isEmpty()) {
      return job;
    }
    List<TaskStatus> listed = selectedTasks();
    BitSet selected = selected();
    int running =
        (int) listed.stream().filter(one -> one.state() == JobStatus.State.RUNNING).count();
    int finished = (int) selected.stream().filter(succeeded::get).count();
    int failed = (int) selected.stream().filter(ended::get).count() - finished;
    JobStatus.State state =
        !hasSelectionEnded()
            ? (running > 0 ? JobStatus.State.RUNNING : JobStatus.State.QUEUED)
            : failed == 0
                ? JobStatus.State.FINISHED
                : listed.stream().anyMatch(one -> one.state() == JobStatus.State.FAILED)
                    ? JobStatus.State.FAILED
                    : JobStatus.State.CANCELLED;
    String reason =
        listed.stream()
            .map(TaskStatus::reason)
            .filter(text -> !text.isEmpty())
            .findFirst()
            .orElse(
                state == JobStatus.State.QUEUED
                    ? job.reason()
                    : state == JobStatus.State.CANCELLED && listed.isEmpty()
                        ? "cancelled before it ran"
                        : "");
    return new JobStatus(
        id().toString(),
        job.name(),
        job.user(),
        job.type(),
        state,
        reason,
        Text.shorten(listed.stream().map(TaskStatus::host).distinct().collect(joining(",")), 200),
        state.hasEnded()
            ? listed.stream().mapToInt(TaskStatus::status).reduce(0, ExitStatus::worst)
            : ExitStatus.NONE,
        listed.stream().mapToInt(TaskStatus::attempts).max().orElse(0),
        new JobStatus.TaskCounts(selected.cardinality(), running, finished, failed),
        usageOf(listed));
  }

  private JobStatus.Usage usageOf(List<TaskStatus> listed) {
    JobStatus.Usage whole = job.usage();
    long started =
        listed.stream()
            .mapToLong(TaskStatus::startedMillis)
            .filter(millis -> millis > 0)
            .min()
            .orElse(whole.endMillis());
    long end =
        listed.stream()
            .mapToLong(
                one ->
                    one.state().hasEnded() && one.startedMillis() > 0
                        ? one.startedMillis() + one.runMillis()
                        : whole.endMillis())
            .max()
            .orElse(started);
    return new JobStatus.Usage(
        whole.submittedMillis(),
        Math.max(0, started - whole.submittedMillis()),
        Math.max(0, end - started),
        listed.stream().mapToLong(TaskStatus::cpuMicros).sum(),
        listed.stream().mapToLong(TaskStatus::peakMemoryBytes).max().orElse(0),
        0);
  }

  public boolean hasSelectionEnded() {
    return task.isEmpty() ? job.state().hasEnded() : covers(ended);
  }

  public boolean hasSelectionSucceeded() {
    return task.isEmpty() ? job.state() == JobStatus.State.FINISHED : covers(succeeded);
  }

  public boolean hasSelectionStarted() {
    BitSet started = (BitSet) ended.clone();
    tasks.stream()
        .filter(one -> one.state() == JobStatus.State.RUNNING)
        .forEach(one -> started.set(one.ordinal()));
    return covers(started);
  }

  private boolean covers(BitSet ordinals) {
    BitSet others = selected();
    others.andNot(ordinals);
    return others.isEmpty();
  }

  public JobDetail selecting(String other) {
    return new JobDetail(job, spec, controls, ended, succeeded, outputs, tasks, other);
  }

  /** Returns this state of the job, with the files and tasks of one that was read from disk. */
  public JobDetail withTasksOf(JobDetail stored) {
    return new JobDetail(job, spec, controls, ended, succeeded, stored.outputs, stored.tasks, task);
  }

  /** Returns the path of one of a task's output files. */
  public Bytes path(Bytes pattern, int ordinal, String host) {
    return new Bytes(
        Paths.resolve(outputs.directory(), spec.fileName(pattern, job.id(), ordinal, host))
            .latin1()
            .replace("/./", "/"));
  }

  public long sizeBytes() {
    return JOB_BYTES
        + 3L * (job.name().length() + job.reason().length() + job.host().length())
        + Stream.of(outputs.directory(), outputs.stdout(), outputs.stderr())
            .mapToLong(path -> path.latin1().length())
            .sum()
        + spec.slurm().map(SlurmJob::sizeBytes).orElse(0)
        + spec.tasks() / 2
        + spec.wholeAndParts()
            .mapToLong(
                part ->
                    12L * part.array().ranges().size()
                        + 40L * part.constraints().hosts().size()
                        + 4L * part.after().size())
            .sum()
        + (long) TASK_BYTES * (spec.parts().size() + controls.dependencies().size())
        + tasks.stream()
            .mapToLong(one -> TASK_BYTES + one.reason().length() + 40L * one.shares().size())
            .sum();
  }
}
