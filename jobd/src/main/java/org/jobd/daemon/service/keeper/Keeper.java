package org.jobd.daemon.service.keeper;

import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;

/**
 * Answers for one keeper's jobs, and takes new ones. Callbacks run on a later turn of the event
 * loop.
 */
public final class Keeper {
  private final KeptJobs jobs;
  private final QueryService queries;
  private final DependencyPoller dependencies;
  private final JobIntake intake;

  /**
   * Begins to poll the jobs that the keeper's jobs wait for, until {@link #stop}.
   *
   * @param slurmBlock gives the first of the keeper's Slurm ids, if it has any
   */
  public Keeper(EventLoop loop, KeptJobs jobs, Cluster cluster, Supplier<OptionalLong> slurmBlock) {
    this.jobs = jobs;
    this.queries = new QueryService(loop, jobs);
    this.dependencies = new DependencyPoller(loop, jobs.batch(), cluster);
    this.intake = new JobIntake(jobs, dependencies, slurmBlock);
  }

  /** Returns whether a job with this number runs or waits. */
  public boolean hasLive(long number) {
    return jobs.batch().has(number) || jobs.findAttached(number).isPresent();
  }

  /** Answers any query but RETRY. */
  public void answer(Query query, Consumer<Reply> answer) {
    queries.answer(query, answer);
  }

  /** Answers with the new job once it is on disk. Its dependencies must have been resolved. */
  public void accept(Submission submission, Supplier<JobId> newId, Consumer<Reply> answer) {
    jobs.store()
        .whenLoaded(
            error -> {
              if (error.isPresent()) {
                answer.accept(Reply.refusal(error.get()));
              } else {
                intake.accept(submission, newId, answer);
              }
            });
  }

  /** Answers a RETRY query with the new job. */
  public void retry(Query query, Supplier<JobId> newId, Consumer<Reply> answer) {
    queries.answer(
        query.withCount(Query.NO_TASKS),
        found -> {
          if (found.failed()) {
            answer.accept(found);
          } else {
            intake.retry(query, found, newId, answer);
          }
        });
  }

  /** Returns a Slurm id for a job that is not stored, unless none is left. */
  public OptionalLong takeSlurmId() {
    return intake.takeSlurmIds(1);
  }

  public void stop() {
    dependencies.stop();
  }
}
