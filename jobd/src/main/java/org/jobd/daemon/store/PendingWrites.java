package org.jobd.daemon.store;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jspecify.annotations.Nullable;

/** The changes for one transaction. A later state of a job or a task replaces an earlier one. */
final class PendingWrites {
  /** Only the history of attached jobs is dropped if the disk cannot keep up. */
  private static final int MAX_HISTORY = 20_000;

  record JobRow(JobStatus status, JobControls controls) {}

  record Attempt(long job, AttemptStatus status) {}

  record TaskKey(long job, int ordinal) {}

  final Map<Long, Submission> submissions = new LinkedHashMap<>();
  final Map<Long, JobRow> jobs = new LinkedHashMap<>();
  final Map<TaskKey, TaskStatus> tasks = new LinkedHashMap<>();
  final List<Attempt> attempts = new ArrayList<>();
  final Map<Long, JobStatus> history = new LinkedHashMap<>();

  /** The attached jobs that turned out to be no jobs after they had been written. */
  final Set<Long> withdrawn = new HashSet<>();

  final Map<Long, BuildStatus> builds = new LinkedHashMap<>();
  final List<Runnable> afterCommit = new ArrayList<>();

  void put(JobStatus job, JobControls controls) {
    jobs.put(job.number(), new JobRow(job, controls));
  }

  void put(long job, TaskStatus task) {
    tasks.put(new TaskKey(job, task.ordinal()), task);
  }

  void addHistory(JobStatus attached, List<AttemptStatus> ended) {
    if (history.size() < MAX_HISTORY || history.containsKey(attached.number())) {
      history.put(attached.number(), attached);
    }
    if (history.containsKey(attached.number()) && attempts.size() < 2 * MAX_HISTORY) {
      ended.forEach(attempt -> attempts.add(new Attempt(attached.number(), attempt)));
    }
  }

  void withdraw(long number) {
    history.remove(number);
    if (withdrawn.size() < MAX_HISTORY) {
      withdrawn.add(number);
    }
  }

  void put(BuildStatus build) {
    if (builds.size() < MAX_HISTORY || builds.containsKey(build.id().number())) {
      builds.put(build.id().number(), build);
    }
  }

  boolean isEmpty() {
    return jobs.isEmpty()
        && tasks.isEmpty()
        && attempts.isEmpty()
        && history.isEmpty()
        && withdrawn.isEmpty()
        && builds.isEmpty();
  }

  @Nullable JobStatus find(long number) {
    JobRow row = jobs.get(number);
    return row != null ? row.status : history.get(number);
  }

  /**
   * Takes over the changes of a failed commit, except for its submissions, which have been refused.
   */
  void mergeFailed(PendingWrites failed) {
    failed.jobs.forEach(
        (number, row) -> {
          if (!failed.submissions.containsKey(number)) {
            jobs.putIfAbsent(number, row);
          }
        });
    failed.tasks.forEach(tasks::putIfAbsent);
    attempts.addAll(
        0, failed.attempts.subList(0, Math.min(failed.attempts.size(), 2 * MAX_HISTORY)));
    failed.history.values().stream()
        .filter(job -> !history.containsKey(job.number()))
        .toList()
        .forEach(job -> addHistory(job, List.of()));
    failed.withdrawn.forEach(this::withdraw);
    failed.builds.values().stream()
        .filter(build -> !builds.containsKey(build.id().number()))
        .toList()
        .forEach(this::put);
    afterCommit.addAll(0, failed.afterCommit);
  }
}
