package org.jobd.daemon.service;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jobd.daemon.core.admission.DetachedRuns;
import org.jobd.daemon.core.attached.Reason;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/**
 * Lists and ends the detached tasks that run on this host, for when their keeper does not answer.
 */
record RunService(String self, DetachedRuns runs) {
  Reply list(String owner) {
    return Reply.of(
        asJobs(
            runs.running().stream()
                .filter(run -> owner.isEmpty() || run.holder().user().equals(owner))));
  }

  Reply cancel(Query query) {
    List<DetachedRuns.Running> named =
        runs.running().stream().filter(run -> isNamed(run, query)).toList();
    for (DetachedRuns.Running run : named) {
      if (!query.requester().mayControl(run.holder().user())) {
        return Reply.refusal(
            run.holder().jobId()
                + " is a job of "
                + run.holder().user()
                + "; only that user or root may control it");
      }
    }
    ToSubmitter.RunCancelled.Scope scope =
        query.task().isEmpty()
            ? ToSubmitter.RunCancelled.Scope.JOB
            : ToSubmitter.RunCancelled.Scope.TASK;
    named.forEach(
        run ->
            runs.cancelForUser(
                run.key(), scope, new Reason.Cancelled(query.requester().user()).text()));
    return Reply.of(asJobs(named.stream()));
  }

  private static boolean isNamed(DetachedRuns.Running run, Query query) {
    return query.owner().isEmpty()
        ? run.holder().jobId().equals(new JobId(query.jobNumber(), query.jobHost()).toString())
            && (query.task().isEmpty()
                || run.holder()
                    .task()
                    .filter(task -> task.label().equals(query.task()))
                    .isPresent())
        : run.holder().user().equals(query.owner());
  }

  private List<JobStatus> asJobs(Stream<DetachedRuns.Running> running) {
    long now = System.currentTimeMillis();
    return join(
        running
            .filter(
                run ->
                    run.holder().task().isPresent()
                        && run.holder().jobId().startsWith(run.key().run().job() + "@"))
            .map(
                run ->
                    new JobStatus(
                        run.holder().jobId(),
                        run.holder().task().orElseThrow().job(),
                        run.holder().user(),
                        run.type(),
                        JobStatus.State.RUNNING,
                        "",
                        self,
                        ExitStatus.NONE,
                        run.key().run().attempt(),
                        JobStatus.TaskCounts.ofOne(JobStatus.State.RUNNING),
                        new JobStatus.Usage(now - run.runMillis(), 0, run.runMillis(), 0, 0, 0))));
  }

  /** Makes one row of the rows of each job. It has the times of the task that has run longest. */
  static List<JobStatus> join(Stream<JobStatus> rows) {
    Map<String, JobStatus> byId = new LinkedHashMap<>();
    rows.forEach(
        row ->
            byId.merge(
                row.id(),
                row,
                (one, other) -> {
                  int running = one.taskCounts().running() + other.taskCounts().running();
                  return new JobStatus(
                      one.id(),
                      one.name(),
                      one.user(),
                      one.type(),
                      one.state(),
                      one.reason(),
                      one.host().equals(other.host())
                          ? one.host()
                          : Text.shorten(one.host() + "," + other.host(), 200),
                      one.status(),
                      Math.max(one.attempts(), other.attempts()),
                      new JobStatus.TaskCounts(running, running, 0, 0),
                      one.usage().runMillis() >= other.usage().runMillis()
                          ? one.usage()
                          : other.usage());
                }));
    return byId.values().stream().limit(Query.MAX_ITEMS).toList();
  }
}
