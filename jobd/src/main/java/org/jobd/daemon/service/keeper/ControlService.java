package org.jobd.daemon.service.keeper;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.Reason;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;

/** Cancels, holds, releases, signals and requeues a keeper's jobs. */
record ControlService(JobFinder finder, KeptJobs jobs) {
  void control(Query query, Consumer<Reply> answer) {
    finder.progress(
        query,
        found -> {
          Optional<String> refusal = found.failed() ? Optional.empty() : whyRefused(query, found);
          if (found.failed()) {
            answer.accept(found);
          } else if (refusal.isPresent() || found.job().state().hasEnded()) {
            answer.accept(Reply.acknowledgement(refusal));
          } else if (found.detail().isEmpty()) {
            jobs.findAttached(query.jobNumber())
                .ifPresent(job -> job.cancel(query.requester().user()));
            answer.accept(Reply.of(List.of()));
          } else {
            carryOut(query, found.detail().get());
            commitAndAcknowledge(answer);
          }
        });
  }

  private void carryOut(Query query, JobDetail job) {
    long number = query.jobNumber();
    if (query.verb() == Query.Verb.CANCEL && isWholeJob(job)) {
      jobs.batch().cancel(List.of(number), cancelReason(query));
    } else if (query.verb() == Query.Verb.CANCEL) {
      jobs.batch().cancelTasks(number, job.selected(), cancelReason(query));
    } else if (query.verb() == Query.Verb.SIGNAL) {
      query.signal().ifPresent(signal -> jobs.batch().signal(number, job.selected(), signal));
    } else if (query.verb() == Query.Verb.REQUEUE) {
      jobs.batch().requeue(number, job.selected());
    } else {
      jobs.batch().hold(number, query.verb() == Query.Verb.HOLD);
    }
  }

  private static boolean isWholeJob(JobDetail job) {
    return job.task().isEmpty() || job.selected().equals(job.spec().select(""));
  }

  private static Optional<String> whyRefused(Query query, Reply found) {
    JobStatus job = found.job();
    if (!query.requester().mayControl(job.user())) {
      return Optional.of(
          job.id() + " is a job of " + job.user() + "; only that user or root may control it");
    } else if (query.verb() == Query.Verb.CANCEL) {
      return Optional.empty();
    } else if (job.state().hasEnded()) {
      return Optional.of(
          job.id()
              + " has already ended"
              + (query.verb() == Query.Verb.REQUEUE ? "; use `jobctl retry`" : ""));
    } else if (found.detail().isEmpty()) {
      return Optional.of(job.id() + " is attached to a jsh; stop that with Ctrl-Z instead");
    }
    boolean holds = query.verb() == Query.Verb.HOLD || query.verb() == Query.Verb.RELEASE;
    return holds && !isWholeJob(found.detail().get())
        ? Optional.of("only a whole job can be held or released; leave the task out of the id")
        : Optional.empty();
  }

  /**
   * The reply has one of the user's jobs, which shows the client that the name matched something.
   */
  void cancelAll(Query query, Optional<JobStatus> sample, Consumer<Reply> answer) {
    if (!query.requester().mayControl(query.owner())) {
      answer.accept(
          Reply.refusal(
              "the jobs of "
                  + query.owner()
                  + " on "
                  + jobs.name()
                  + " are not yours to cancel; run jobctl there"));
      return;
    }
    jobs.batch().cancel(jobs.batch().numbersOf(query.owner()), cancelReason(query));
    jobs.allAttached()
        .filter(job -> job.status().user().equals(query.owner()))
        .forEach(job -> job.cancel(query.requester().user()));
    commitAndAcknowledge(
        reply ->
            answer.accept(new Reply(reply.error(), reply.errorKind(), sample.stream().toList())));
  }

  private static String cancelReason(Query query) {
    return new Reason.Cancelled(query.requester().user()).text();
  }

  private void commitAndAcknowledge(Consumer<Reply> answer) {
    jobs.store()
        .commit(
            error ->
                answer.accept(
                    Reply.acknowledgement(
                        error.map(cause -> "done, but a restart could undo it: " + cause))));
  }
}
