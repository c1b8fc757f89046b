package org.jobd.daemon.service.keeper;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.text.Text;

/** Finds one of a keeper's jobs, whether it runs, waits or has ended. */
record JobFinder(KeptJobs jobs) {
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
    jobs.batch()
        .holderOfSlurmIds(id, 1)
        .flatMap(jobs.batch()::detail)
        .ifPresentOrElse(
            found,
            () ->
                jobs.store()
                    .findSlurmId(
                        id,
                        reply ->
                            reply
                                .detail()
                                .ifPresentOrElse(
                                    found,
                                    () ->
                                        refuse.accept(
                                            reply.failed()
                                                ? reply
                                                : Reply.noSuchJob(Long.toString(id))))));
  }

  void find(long number, Consumer<Reply> answer) {
    jobs.findAttached(number)
        .map(AttachedJob::status)
        .or(() -> jobs.batch().find(number))
        .ifPresentOrElse(
            job -> answer.accept(Reply.of(List.of(job))),
            () ->
                jobs.store()
                    .find(
                        number,
                        reply ->
                            answer.accept(
                                reply.failed() || !reply.jobs().isEmpty()
                                    ? reply
                                    : Reply.noSuchJob(number + "@" + jobs.name()))));
  }

  /** Answers a PROGRESS query, and reads the disk only for a job that has ended. */
  void progress(Query query, Consumer<Reply> answer) {
    jobs.batch()
        .detail(query.jobNumber())
        .ifPresentOrElse(
            detail -> answer.accept(checked(Reply.of(detail.selecting(query.task())), query)),
            () -> show(query.withCount(Query.NO_TASKS), answer));
  }

  /** The job is read before its tasks, so that one that has ended never shows unfinished tasks. */
  void show(Query query, Consumer<Reply> answer) {
    long number = query.jobNumber();
    Optional<JobDetail> live =
        jobs.batch().detail(number).map(detail -> detail.selecting(query.task()));
    find(
        number,
        found -> {
          if (found.failed() || jobs.findAttached(number).isPresent()) {
            answer.accept(checked(found, query));
            return;
          }
          jobs.store()
              .detail(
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
