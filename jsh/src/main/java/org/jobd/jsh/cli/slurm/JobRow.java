package org.jobd.jsh.cli.slurm;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.usage.UsageException;

/**
 * What Slurm calls one job: a task of a detached job, or all of its tasks that have yet to start.
 *
 * @param ordinal the task, or the first of the group
 * @param task the task's last attempt, if there has been one
 * @param group the labels of the tasks, if this row stands for those that wait
 */
record JobRow(JobDetail job, int ordinal, Optional<TaskStatus> task, Optional<String> group) {
  /** The most rows in one listing. */
  private static final int MAX_ROWS = 200_000;

  /** Whether an array's waiting tasks share a row. */
  enum Waiting {
    GROUPED,
    SINGLY
  }

  /** Returns the rows for the jobs in the replies, the oldest job first. */
  static List<JobRow> of(
      List<Reply> replies, Waiting waiting, Predicate<JobRow> filter, boolean withEnded) {
    Set<JobId> seen = new HashSet<>();
    List<JobRow> rows =
        replies.stream()
            .flatMap(reply -> reply.details().stream())
            .filter(job -> seen.add(job.id()))
            .sorted(
                Comparator.<JobDetail>comparingLong(job -> job.job().usage().submittedMillis())
                    .thenComparingLong(job -> job.job().number()))
            .flatMap(job -> of(job, waiting, withEnded))
            .filter(filter)
            .limit(MAX_ROWS + 1L)
            .toList();
    if (rows.size() > MAX_ROWS) {
      throw new UsageException("that is over the limit of 200,000 rows; name some jobs with -j");
    }
    return rows;
  }

  private static Stream<JobRow> of(JobDetail job, Waiting waiting, boolean withEnded) {
    Map<Integer, TaskStatus> attempts =
        job.tasks().stream().collect(toMap(TaskStatus::ordinal, task -> task));
    BitSet single = job.selected();
    BitSet pending = job.selected();
    pending.andNot(job.ended());
    job.tasks().stream()
        .filter(task -> task.state() != JobStatus.State.QUEUED)
        .forEach(task -> pending.clear(task.ordinal()));
    if (!withEnded) {
      single.andNot(job.ended());
    }
    Stream<JobRow> grouped = Stream.empty();
    if (waiting == Waiting.GROUPED
        && hasLabels(job)
        && !pending.isEmpty()
        && (job.task().isEmpty() || pending.cardinality() > 1)) {
      single.andNot(pending);
      grouped =
          Stream.of(
              new JobRow(
                  job,
                  pending.nextSetBit(0),
                  Optional.empty(),
                  Optional.of(labels(job.spec(), pending))));
    }
    return Stream.concat(
        grouped,
        single.stream()
            .mapToObj(
                ordinal ->
                    new JobRow(
                        job,
                        ordinal,
                        Optional.ofNullable(attempts.get(ordinal)),
                        Optional.empty())));
  }

  private static boolean hasLabels(JobDetail job) {
    return !job.spec().label(0).isEmpty();
  }

  /**
   * Writes an array's indices as {@code 1-3,7}. Other tasks go by their hosts, or by their names in
   * a job file.
   */
  static String labels(BatchSpec spec, BitSet ordinals) {
    if (!spec.array().isArray()) {
      return spec.everyHost()
          ? ordinals.stream().mapToObj(spec::label).collect(joining(","))
          : spec.parts().stream()
              .map(BatchSpec.Part::name)
              .filter(name -> spec.select(name).intersects(ordinals))
              .collect(joining(","));
    }
    int[] all = spec.array().indices().toArray();
    int[] indices = ordinals.stream().map(ordinal -> all[ordinal]).sorted().toArray();
    int step = indices.length > 1 ? indices[1] - indices[0] : 1;
    if (step > 1
        && indices.length > 5
        && IntStream.range(1, indices.length).allMatch(i -> indices[i] - indices[i - 1] == step)) {
      return indices[0] + "-" + indices[indices.length - 1] + ":" + step;
    }
    StringJoiner text = new StringJoiner(",");
    for (int first = 0, last; first < indices.length; first = last + 1) {
      for (last = first; last + 1 < indices.length && indices[last + 1] == indices[last] + 1; ) {
        last++;
      }
      text.add(indices[first] + (last > first ? "-" + indices[last] : ""));
    }
    return text.toString();
  }

  BatchSpec spec() {
    return job.spec();
  }

  String arrayJobId() {
    return spec().slurmJobId(job.job().id());
  }

  /** Returns the array index, or the group's indices with their limit. */
  Optional<String> arrayTaskId() {
    int limit = spec().array().maxRunning();
    return group
        .map(labels -> labels + (limit < ArraySpec.MAX_TASKS ? "%" + limit : ""))
        .or(() -> Optional.of(spec().label(ordinal)).filter(label -> !label.isEmpty()));
  }

  /** Returns the id that listings show, such as {@code 9_3} or {@code 9_[4-8]}. */
  String id() {
    return arrayJobId()
        + arrayTaskId()
            .map(index -> group.isPresent() ? "_[" + index + "]" : "_" + index)
            .orElse("");
  }

  /** Returns the number that a task of an array has for itself. */
  String rawId() {
    return group.isPresent()
        ? arrayJobId()
        : spec().slurmId().isPresent() ? spec().slurmTaskId(job.job().id(), ordinal) : id();
  }

  String name() {
    return spec().slurm().map(slurm -> slurm.name().toString()).orElse(job.job().name());
  }

  String user() {
    return job.job().user();
  }

  /** Returns the user's number, or the name if the job is not for Slurm. */
  String uid() {
    return spec().slurm().map(slurm -> Long.toString(slurm.uid())).orElse(user());
  }

  String partition() {
    return label("partition").orElse(SlurmJob.CLUSTER);
  }

  Optional<String> label(String name) {
    return spec().slurm().map(slurm -> slurm.labels().get(name));
  }

  Optional<String> command() {
    return spec()
        .slurm()
        .map(slurm -> slurm.command().toString())
        .or(() -> Optional.of(job.job().name()))
        .filter(text -> !text.isEmpty());
  }

  String directory() {
    return spec()
        .slurm()
        .map(SlurmJob::directory)
        .or(() -> spec().constraints().directories().stream().findFirst().map(Directory::path))
        .orElse(job.outputs().directory())
        .toString();
  }

  JobState state() {
    JobStatus.State own = task.map(TaskStatus::state).orElse(JobStatus.State.QUEUED);
    boolean cancelled = job.controls().cancelled() || job.controls().cancelledTasks().get(ordinal);
    if (!own.hasEnded() && !job.ended().get(ordinal)) {
      return own == JobStatus.State.QUEUED
          ? JobState.PENDING
          : cancelled ? JobState.COMPLETING : JobState.RUNNING;
    } else if (own == JobStatus.State.FINISHED || job.succeeded().get(ordinal)) {
      return JobState.COMPLETED;
    } else if (own != JobStatus.State.FAILED) {
      return own == JobStatus.State.CANCELLED || cancelled || job.tasks().size() < Query.MAX_ITEMS
          ? JobState.CANCELLED
          : JobState.FAILED;
    }
    return switch (task.flatMap(TaskStatus::ending).orElse(Result.Ending.EXITED)) {
      case EXITED, SIGNALLED -> JobState.FAILED;
      case TIMED_OUT -> JobState.TIMEOUT;
      case OUT_OF_MEMORY -> JobState.OUT_OF_MEMORY;
      case ABANDONED -> JobState.NODE_FAIL;
      case EVICTED -> JobState.PREEMPTED;
    };
  }

  String reason() {
    return switch (state()) {
      case PENDING -> whyPending();
      case FAILED -> "NonZeroExitCode";
      case TIMEOUT -> "TimeLimit";
      case OUT_OF_MEMORY -> "OutOfMemory";
      case NODE_FAIL -> "NodeDown";
      default -> "None";
    };
  }

  private String whyPending() {
    JobControls controls = job.controls();
    BatchSpec.Part part = spec().placeOf(ordinal).part();
    if (controls.held()) {
      return "JobHeldUser";
    } else if (controls.ifUnmet() == JobControls.IfUnmet.KEPT) {
      return "DependencyNeverSatisfied";
    } else if (!controls.dependencies().isEmpty()
        || (!part.after().isEmpty() && job.job().reason().contains(" is waiting for "))) {
      return "Dependency";
    } else if (controls.beginMillis() > 0) {
      return "BeginTime";
    }
    return job.job().taskCounts().running() >= part.array().maxRunning()
        ? "JobArrayTaskLimit"
        : "Resources";
  }

  Optional<String> dependencies() {
    JobControls controls = job.controls();
    String suffix = controls.ifUnmet() == JobControls.IfUnmet.KEPT ? "(failed)" : "(unfulfilled)";
    return Optional.of(
            controls.dependencies().stream()
                .map(
                    other ->
                        other.kind().slurmName
                            + ":"
                            + other.shownAs()
                            + (other.delayMinutes() > 0 ? "+" + other.delayMinutes() : "")
                            + suffix)
                .collect(joining(controls.needs() == JobControls.Needs.ANY ? "?" : ",")))
        .filter(text -> !text.isEmpty());
  }

  /** Returns the attempt that runs or was the last, unless the task waits. */
  Optional<TaskStatus> attempt() {
    return task.filter(last -> last.attempts() > 0 && state() != JobState.PENDING);
  }

  List<String> hosts() {
    return attempt()
        .map(
            last ->
                last.shares().isEmpty()
                    ? List.of(last.host())
                    : last.shares().stream().map(HostShare::host).toList())
        .orElse(List.of());
  }

  ResourceRequest resources() {
    return spec().placeOf(ordinal).part().constraints().resources();
  }

  int hostCount() {
    return hosts().isEmpty() ? resources().rankRules().minHosts() : hosts().size();
  }

  int cpus() {
    return resources().cpus() * Math.max(1, resources().ranks());
  }

  int tasks() {
    return Math.max(
        Math.max(1, resources().ranks()), spec().slurm().map(SlurmJob::tasks).orElse(0));
  }

  /** Returns the memory that was asked for, for each host or for each CPU. */
  long memoryBytes() {
    return spec()
        .slurm()
        .map(SlurmJob::memoryPerCpuBytes)
        .filter(bytes -> bytes > 0)
        .orElse(resources().memoryBytes());
  }

  Optional<String> gres() {
    return Optional.of(Items.join(resources().items()).replaceAll("([^,=]+)=", "gres:$1:"))
        .filter(text -> !text.isEmpty());
  }

  /** Returns the job's resources as Slurm lists its trackable ones. */
  String tres() {
    return "cpu="
        + cpus()
        + (resources().memoryBytes() > 0
            ? ",mem=" + size(resources().memoryBytes() * hostCount())
            : "")
        + ",node="
        + hostCount()
        + new TreeMap<>(resources().items())
            .entrySet().stream()
                .map(items -> ",gres/" + items.getKey() + "=" + items.getValue() * hostCount())
                .collect(joining());
  }

  /** Writes a size in the largest unit that loses nothing, down to megabytes. */
  static String size(long bytes) {
    return bytes == 0 ? "0" : bytes % (1L << 30) == 0 ? (bytes >> 30) + "G" : (bytes >> 20) + "M";
  }

  long submittedMillis() {
    return job.job().usage().submittedMillis();
  }

  Optional<Long> startMillis() {
    return attempt()
        .map(
            last ->
                last.startedMillis() > 0
                    ? last.startedMillis()
                    : submittedMillis() + job.job().usage().waitMillis());
  }

  /** A snapshot of a job that runs ends at the time when it was taken. */
  long elapsedMillis() {
    return attempt()
        .map(
            last ->
                last.state().hasEnded()
                    ? last.runMillis()
                    : Math.max(0, job.job().usage().endMillis() - startMillis().orElseThrow()))
        .orElse(0L);
  }

  Optional<Long> endMillis() {
    return state().hasEnded()
        ? Optional.of(
            startMillis()
                .map(start -> start + elapsedMillis())
                .orElse(job.job().usage().endMillis()))
        : Optional.empty();
  }

  Optional<Long> limitMillis() {
    return Optional.of(resources().timeLimitMillis()).filter(millis -> millis > 0);
  }

  /** Returns when the job has ended, or must end. */
  Optional<Long> expectedEndMillis() {
    return endMillis()
        .or(() -> startMillis().flatMap(start -> limitMillis().map(limit -> start + limit)));
  }

  /** Returns the exit status and the signal, with a colon between them. */
  String exitCode() {
    return attempt()
        .filter(last -> last.state().hasEnded())
        .map(
            last ->
                switch (last.ending().orElse(Result.Ending.EXITED)) {
                  case EXITED ->
                      last.state() == JobStatus.State.CANCELLED ? "0:0" : last.status() + ":0";
                  case SIGNALLED -> "0:" + last.status() % 128;
                  case TIMED_OUT, EVICTED -> "0:" + Signals.TERM;
                  case OUT_OF_MEMORY -> "0:125";
                  case ABANDONED -> "1:0";
                })
        .orElse("0:0");
  }
}
