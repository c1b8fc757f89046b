package org.jobd.daemon.core.batch;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;

/**
 * A detached job that was submitted here and has not ended. To save memory, a {@link Task} object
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

  /** The ordinals of the tasks that have been active at some time. */
  final BitSet createdOrdinals;

  final Set<Consumer<JobStatus>> watchers = new LinkedHashSet<>();
  JobControls controls;

  /** What went wrong last, or why the job was cancelled. */
  String reason;

  private final int taskCount;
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
    createdOrdinals = saved.ended();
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
                          spec.constraints().onHost(host),
                          groups.size(),
                          groups.size() + 1)));
    } else {
      groups.add(new TaskGroup(this, spec.constraints(), 0, taskCount));
    }
    if (spec.hasEpilog()) {
      groups.add(
          new TaskGroup(
              this,
              new Constraints(
                  user(),
                  JobTypes.DEFAULT,
                  Set.of(self),
                  0,
                  List.of(),
                  "",
                  true,
                  ResourceRequest.DEFAULT),
              taskCount,
              taskCount + 1));
    }
  }

  String user() {
    return spec.constraints().user();
  }

  TaskGroup groupOf(int ordinal) {
    return groups.get(isEpilog(ordinal) ? groups.size() - 1 : spec.everyHost() ? ordinal : 0);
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
        : spec.array().isArray() ? Integer.toString(spec.array().index(ordinal)) : "";
  }

  boolean tasksEnded() {
    return finished + failed == taskCount;
  }

  boolean ended() {
    return activeTasks.isEmpty()
        && (controls.cancelled() || (tasksEnded() && !groups.get(groups.size() - 1).hasMore()));
  }

  int worstStatus() {
    return status;
  }

  /** Counts a task as having gone to a host (1), or as having left it (-1). */
  void countRunning(Task task, int change) {
    running += isEpilog(task.ordinal) ? 0 : change;
  }

  void attemptStarted(Task task, long wallMillis) {
    if (isEpilog(task.ordinal)) {
      return;
    }
    if (attempts == 0) {
      usage = usage(wallMillis);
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

  void addUsage(Result result) {
    usage =
        new JobStatus.Usage(
            usage.submittedMillis(),
            usage.waitMillis(),
            result.runMillis(),
            usage.cpuMicros() + result.cpuMicros(),
            Math.max(usage.peakMemoryBytes(), result.peakMemoryBytes()));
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
    failed += task.state() == JobStatus.State.FAILED ? 1 : 0;
    if (!task.reason().isEmpty() && !controls.cancelled()) {
      reason = (taskCount == 1 ? "" : "task " + task.label() + ": ") + task.reason();
    }
  }

  JobStatus status(long wallMillis, String why) {
    boolean ended = ended();
    JobStatus.State state =
        !ended
            ? (running > 0 || tasksEnded() ? JobStatus.State.RUNNING : JobStatus.State.QUEUED)
            : JobStatus.State.of(status, controls.cancelled());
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
        new JobStatus.TaskCounts(taskCount, running, finished, failed),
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
        usage.peakMemoryBytes());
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
