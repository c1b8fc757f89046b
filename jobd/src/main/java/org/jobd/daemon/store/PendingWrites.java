package org.jobd.daemon.store;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jspecify.annotations.Nullable;

/** The changes for one transaction. A later state of a job or a task replaces an earlier one. */
final class PendingWrites {
  /** Only the history of attached jobs is dropped if the disk cannot keep up. */
  private static final int MAX_HISTORY = 20_000;

  record JobRow(JobStatus status, JobControls controls) {}

  record TaskKey(long job, int ordinal) {}

  final Map<Long, Submission> submissions = new LinkedHashMap<>();
  final Map<Long, JobRow> jobs = new LinkedHashMap<>();
  final Map<TaskKey, TaskStatus> tasks = new LinkedHashMap<>();
  final Map<Long, JobStatus> history = new LinkedHashMap<>();
  final List<Runnable> afterCommit = new ArrayList<>();

  void put(JobStatus job, JobControls controls) {
    jobs.put(job.number(), new JobRow(job, controls));
  }

  void put(long job, TaskStatus task) {
    tasks.put(new TaskKey(job, task.ordinal()), task);
  }

  void addHistory(long number, JobStatus attached) {
    if (history.size() < MAX_HISTORY) {
      history.put(number, attached);
    }
  }

  boolean isEmpty() {
    return jobs.isEmpty() && tasks.isEmpty() && history.isEmpty();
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
    failed.history.forEach(this::addHistory);
    afterCommit.addAll(0, failed.afterCommit);
  }
}
