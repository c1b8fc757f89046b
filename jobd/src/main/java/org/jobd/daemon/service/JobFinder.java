package org.jobd.daemon.service;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.text.Text;

/** Finds one job that was submitted on this host, whether it runs, waits or has ended. */
record JobFinder(String self, Batch batch, AttachedJobs attachedJobs, SqliteJobStore store) {
  /** Passes a query on with the job's own number and tasks in place of a Slurm id. */
  void withOwnNumber(Query query, Consumer<Reply> refuse, Consumer<Query> next) {
    long id = query.jobNumber();
    if (!SlurmIds.contains(id)) {
      next.accept(query);
      return;
    }
    Consumer<JobDetail> found =
        detail ->
            next.accept(
                query.withJob(
                    detail.job().number(),
                    query.task().isEmpty() ? detail.spec().taskOfSlurmId(id) : query.task()));
    batch
        .holderOfSlurmIds(id, 1)
        .flatMap(batch::detail)
        .ifPresentOrElse(
            found,
            () ->
                store.findSlurmId(
                    id,
                    reply ->
                        reply
                            .detail()
                            .ifPresentOrElse(
                                found,
                                () ->
                                    refuse.accept(
                                        reply.failed() ? reply : unknown(Long.toString(id))))));
  }

  private static Reply unknown(String id) {
    return Reply.unknownJob(
        "there is no job " + id + ", or it has left history; see `jobctl jobs`");
  }

  void find(long number, Consumer<Reply> answer) {
    attachedJobs
        .find(number)
        .map(AttachedJob::status)
        .or(() -> batch.find(number))
        .ifPresentOrElse(
            job -> answer.accept(Reply.of(List.of(job))),
            () ->
                store.find(
                    number,
                    reply ->
                        answer.accept(
                            reply.failed() || !reply.jobs().isEmpty()
                                ? reply
                                : unknown(number + "@" + self))));
  }

  /** Answers a PROGRESS query, and reads the disk only for a job that has ended. */
  void progress(Query query, Consumer<Reply> answer) {
    batch
        .detail(query.jobNumber())
        .ifPresentOrElse(
            detail -> answer.accept(checked(Reply.of(detail.selecting(query.task())), query)),
            () -> show(query.withCount(Query.NO_TASKS), answer));
  }

  /** The job is read before its tasks, so that one that has ended never shows unfinished tasks. */
  void show(Query query, Consumer<Reply> answer) {
    long number = query.jobNumber();
    Optional<JobDetail> live = batch.detail(number).map(detail -> detail.selecting(query.task()));
    find(
        number,
        found -> {
          if (found.failed() || attachedJobs.find(number).isPresent()) {
            answer.accept(checked(found, query));
            return;
          }
          store.detail(
              number,
              query.task(),
              query.count(),
              read ->
                  answer.accept(
                      read.failed()
                          ? read
                          : checked(
                              read.detail()
                                  .map(
                                      stored ->
                                          Reply.of(
                                              live.map(now -> now.withTasksOf(stored))
                                                  .orElse(stored)))
                                  .orElse(found),
                              query)));
        });
  }

  private static Reply checked(Reply reply, Query query) {
    return reply.failed()
            || query.task().isEmpty()
            || reply.detail().filter(detail -> !detail.selected().isEmpty()).isPresent()
        ? reply
        : Reply.unknownJob(
            reply.job().id()
                + " has no task "
                + Text.quote(query.task())
                + "; see `jobctl show "
                + reply.job().id()
                + "`");
  }
}
