package org.jobd.jsh.cli.jobctl;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.text.Paths;

/**
 * Waits for a job or some of its tasks to end, through any failure to reach its host.
 *
 * @param progress gets the job's status about twice a second
 * @param warn gets each new reason why the job's host does not answer
 */
public record JobWaiter(
    Cluster cluster, Caller caller, Consumer<JobStatus> progress, Consumer<String> warn) {
  /** A failure can come at once, so asking again without a pause could spin. */
  static final long RETRY_MILLIS = 500;

  /**
   * Answers with the job and its detail, or with a permanent failure.
   *
   * @param firstTask the first task to list in the detail, or {@link Query#NO_TASKS}
   */
  public void await(JobId job, int firstTask, Consumer<Reply> ended) {
    poll(
        job,
        Optional.empty(),
        last -> {
          if (last.failed()) {
            ended.accept(last);
            return;
          }
          // The status of named tasks comes from their rows.
          boolean mayNameTasks = !job.task().isEmpty() || SlurmIds.contains(job.number());
          cluster.ask(
              job.host(),
              Query.forJob(Query.Verb.SHOW, caller.requester(), job)
                  .withCount(mayNameTasks ? 0 : firstTask),
              shown -> {
                shown.detail().ifPresent(this::revalidateOutput);
                if (shown.isUnanswered() && mayNameTasks) {
                  caller.after(RETRY_MILLIS, () -> await(job, firstTask, ended));
                } else {
                  ended.accept(shown.failed() && !mayNameTasks ? last : shown);
                }
              });
        });
  }

  private void poll(JobId job, Optional<String> lastError, Consumer<Reply> ended) {
    if (caller.isGone()) {
      return;
    }
    cluster.ask(
        Query.Verb.AWAIT,
        caller,
        job,
        reply -> {
          if (!reply.failed()) {
            progress.accept(reply.selected());
          } else if (!reply.failedPermanently() && !reply.error().equals(lastError)) {
            warn.accept(reply.error().orElseThrow() + "; still waiting");
          }
          if (reply.failed() ? reply.failedPermanently() : reply.selected().state().hasEnded()) {
            ended.accept(reply);
          } else if (reply.failed()) {
            caller.after(RETRY_MILLIS, () -> poll(job, reply.error(), ended));
          } else {
            poll(job, Optional.empty(), ended);
          }
        });
  }

  /** Has a network file system refresh the job's output, which the user is likely to read next. */
  private void revalidateOutput(JobDetail job) {
    OutputFiles files = job.outputs();
    caller.revalidate(
        List.of(
            Paths.resolve(files.directory(), files.stdout()),
            Paths.resolve(files.directory(), files.stderr())));
  }
}
