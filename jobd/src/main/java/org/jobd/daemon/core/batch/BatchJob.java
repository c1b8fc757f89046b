package org.jobd.daemon.core.batch;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * A detached job that this host keeps and that has not ended. To save memory, a {@link Task} object
 * exists only while the task is active or awaits a retry.
 */
final class BatchJob {
  private static final int MAX_HOSTS_NAMED = 20;

  final long number;
  final String id;
  final BatchSpec spec;

  /** When the job was submitted, by the core's clock. */
  final long sinceMillis;

  final List<TaskGroup> groups = new ArrayList<>();

  /** The tasks that are active: waiting for a host in placement, or on a host. */
  final Set<Task> activeTasks = new LinkedHashSet<>();

  /** The ordinals of the tasks that have been active at some time, or never will be. */
  final BitSet createdOrdinals;

  /** The ordinals of the tasks that will not run again, and of those of them that succeeded. */
  final BitSet endedOrdinals;

  final BitSet succeeded;

  /** For each corresponding dependency, the ordinals whose counterparts have succeeded. */
  final Map<JobId, BitSet> counterpartsDone = new HashMap<>(0);

  /** The new tasks that may start, or null if the job has no corresponding dependency. */
  @Nullable BitSet eligible;

  final Set<Consumer<JobStatus>> watchers = new LinkedHashSet<>();
  JobControls controls;

  /** What went wrong last, or why the job was cancelled. */
  String reason;

  /** The number of ordinals, and how many of them are not skipped. */
  private final int taskCount;

  private final int tasksToRun;
  private final Set<String> hosts = new TreeSet<>();
  private JobStatus.Usage usage;
  private int status;
  private int attempts;
  private int running;
  private int finished;
  private int failed;

  BatchJob(JobStore.SavedJob saved, String self, long sinceMillis) {
    JobStatus last = saved.status();
    this.sinceMillis = sinceMillis;
    number = last.number();
    id = last.id();
    spec = saved.spec();
    taskCount = spec.tasks();
    controls = saved.controls();
    endedOrdinals = (BitSet) controls.cancelledTasks().clone();
    saved.unfinished().stream()
        .filter(task -> task.state() == JobStatus.State.RUNNING)
        .forEach(task -> endedOrdinals.clear(task.ordinal()));
    endedOrdinals.or(saved.ended());
    endedOrdinals.or(spec.skipped());
    createdOrdinals = (BitSet) endedOrdinals.clone();
    succeeded = (BitSet) saved.succeeded().clone();
    succeeded.or(spec.skipped());
    tasksToRun = taskCount - spec.skipped().cardinality();
    updateEligible();
    reason = last.reason();
    usage = last.usage();
    status = last.status();
    attempts = last.attempts();
    finished = last.taskCounts().finished();
    failed = last.taskCounts().failed();
    if (!last.host().isEmpty() && !spec.everyHost()) {
      hosts.addAll(HostNames.expand(last.host().replace(",...", "")));
    }
    if (spec.everyHost()) {
      spec.constraints()
          .hosts()
          .forEach(
              host ->
                  groups.add(
                      new TaskGroup(
                          this,
                          spec.asPart(),
                          spec.constraints().onHost(host),
                          groups.size(),
                          groups.size() + 1)));
    } else {
      int first = 0;
      for (BatchSpec.Part part : spec.parts().isEmpty() ? List.of(spec.asPart()) : spec.parts()) {
        groups.add(new TaskGroup(this, part, part.constraints(), first, first + part.tasks()));
        first += part.tasks();
      }
    }
    if (spec.hasEpilog()) {
      groups.add(
          new TaskGroup(this, spec.asPart(), epilogConstraints(self), taskCount, taskCount + 1));
    }
  }

  private Constraints epilogConstraints(String self) {
    Optional<JobOrigin> origin = spec.constraints().origin().map(JobOrigin::withoutDirectory);
    return new Constraints(
            user(),
            JobTypes.DEFAULT,
            Set.of(origin.map(JobOrigin::host).orElse(self)),
            0,
            List.of(),
            "",
            true,
            ResourceRequest.DEFAULT)
        .submittedBy(user(), origin);
  }

  String user() {
    return spec.constraints().user();
  }

  TaskGroup groupOf(int ordinal) {
    return groups.get(
        isEpilog(ordinal)
            ? groups.size() - 1
            : spec.everyHost() ? ordinal : spec.placeOf(ordinal).position());
  }

  boolean isEpilog(int ordinal) {
    return ordinal == taskCount;
  }

  String label(int ordinal) {
    if (isEpilog(ordinal)) {
      return TaskStatus.EPILOG;
    }
    return spec.everyHost()
        ? groupOf(ordinal).constraints.hosts().iterator().next()
        : spec.label(ordinal);
  }

  boolean tasksEnded() {
    return finished + failed == tasksToRun;
  }

  void updateEligible() {
    eligible = null;
    for (Dependency dependency : controls.dependencies()) {
      if (dependency.kind() == Dependency.Kind.CORRESPONDING) {
        BitSet done =
            (BitSet) counterpartsDone.getOrDefault(dependency.job(), new BitSet(0)).clone();
        done.andNot(createdOrdinals);
        if (eligible != null) {
          done.and(eligible);
        }
        eligible = done;
      }
    }
  }

  /** Counts tasks as cancelled that are not active, and have not ended. They count as failed. */
  void dropTasks(BitSet ordinals) {
    createdOrdinals.or(ordinals);
    endedOrdinals.or(ordinals);
    failed += ordinals.cardinality();

    updateEligible();
  }

  /** The detail has no files, and only the tasks that are on hosts. */
  JobDetail detail(JobStatus status, Predicate<Task> isRunning) {
    return new JobDetail(
        status,
        spec,
        controls,
        (BitSet) endedOrdinals.clone(),
        (BitSet) succeeded.clone(),
        OutputFiles.NONE,
        activeTasks.stream()
            .filter(isRunning)
            .limit(Query.MAX_ITEMS)
            .map(task -> task.status(JobStatus.State.RUNNING))
            .toList(),
        "");
  }

  boolean ended() {
    return activeTasks.isEmpty()
        && (controls.cancelled() || (tasksEnded() && !groups.get(groups.size() - 1).hasMore()));
  }

  /** A task that was cancelled before it ran has no status of its own. */
  int worstStatus() {
    return failed > 0 && status <= 0 ? ExitStatus.LOST : status;
  }

  /** Counts a task as having gone to a host (1), or as having left it (-1). */
  void countRunning(Task task, int change) {
    running += isEpilog(task.ordinal) ? 0 : change;
  }

  void attemptStarted(Task task, long wallMillis) {
    task.startedMillis = wallMillis;
    if (isEpilog(task.ordinal)) {
      return;
    }
    if (attempts == 0 || taskCount == 1) {
      // A plain job's times are those of its last attempt, so all that came before counts as
      // waiting.
      usage =
          new JobStatus.Usage(
              usage.submittedMillis(),
              Math.max(0, wallMillis - usage.submittedMillis()),
              0,
              usage.cpuMicros(),
              usage.peakMemoryBytes(),
              usage.slotMillis());
    }
    attempts = Math.max(attempts, task.attempts);
    if (taskCount == 1) {
      hosts.clear();
    }
    for (String host : task.hosts()) {
      if (hosts.size() <= MAX_HOSTS_NAMED) {
        hosts.add(host);
      }
    }
  }

  /** An attempt turned out never to have started. */
  void attemptNeverStarted(Task task) {
    attempts = taskCount == 1 && !isEpilog(task.ordinal) ? task.attempts : attempts;
  }

  /** A sum that overflows, from a host that lies, is left as it was. */
  void addUsage(Result result, int slots) {
    usage =
        new JobStatus.Usage(
            usage.submittedMillis(),
            usage.waitMillis(),
            result.runMillis(),
            Math.max(usage.cpuMicros(), usage.cpuMicros() + result.cpuMicros()),
            Math.max(usage.peakMemoryBytes(), result.peakMemoryBytes()),
            Math.max(usage.slotMillis(), usage.slotMillis() + slots * result.runMillis()));
  }

  /** A task has ended for good. */
  void taskEnded(TaskStatus task) {
    if (isEpilog(task.ordinal())) {
      reason =
          task.status() == 0 || controls.cancelled()
              ? reason
              : (status == 0 ? "" : "it failed, and ")
                  + "its --then line failed: "
                  + (task.reason().isEmpty() ? "status " + task.status() : task.reason());
      return;
    }
    status = ExitStatus.worst(status, task.status());
    finished += task.state() == JobStatus.State.FINISHED ? 1 : 0;
    failed +=
        task.state() == JobStatus.State.FAILED
                || (task.state() == JobStatus.State.CANCELLED && !controls.cancelled())
            ? 1
            : 0;
    endedOrdinals.set(task.ordinal());
    succeeded.set(task.ordinal(), task.state() == JobStatus.State.FINISHED);
    if (!task.reason().isEmpty() && !controls.cancelled()) {
      reason = (taskCount == 1 ? "" : "task " + task.label() + ": ") + task.reason();
    }
  }

  JobStatus status(long wallMillis, String why) {
    boolean ended = ended();
    JobStatus.State state =
        !ended
            ? (running > 0 || tasksEnded() ? JobStatus.State.RUNNING : JobStatus.State.QUEUED)
            : JobStatus.State.of(worstStatus(), controls.cancelled());
    JobStatus.Usage used =
        ended && taskCount == 1 && usage.peakMemoryBytes() > 0 ? usage : usage(wallMillis);
    return new JobStatus(
        id,
        spec.name(),
        user(),
        spec.constraints().type(),
        state,
        why,
        hosts(),
        status,
        attempts,
        new JobStatus.TaskCounts(tasksToRun, running, finished, failed),
        used);
  }

  private JobStatus.Usage usage(long wallMillis) {
    long age = Math.max(0, wallMillis - usage.submittedMillis());
    long wait = attempts == 0 ? age : usage.waitMillis();
    return new JobStatus.Usage(
        usage.submittedMillis(),
        wait,
        Math.max(0, age - wait),
        usage.cpuMicros(),
        usage.peakMemoryBytes(),
        usage.slotMillis());
  }

  private String hosts() {
    if (attempts == 0) {
      return "";
    }
    return spec.everyHost()
        ? Text.shorten(HostNames.fold(spec.constraints().hosts()), 200)
        : String.join(",", hosts) + (hosts.size() > MAX_HOSTS_NAMED ? ",..." : "");
  }
}
