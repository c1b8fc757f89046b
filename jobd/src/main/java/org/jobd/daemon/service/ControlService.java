package org.jobd.daemon.service;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.attached.Reason;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;

/** Cancels, holds, releases, signals and requeues the jobs that were submitted on this host. */
record ControlService(
    JobFinder finder, Batch batch, AttachedJobs attachedJobs, SqliteJobStore store) {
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
            attachedJobs
                .find(query.jobNumber())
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
      batch.cancel(List.of(number), cancelReason(query));
    } else if (query.verb() == Query.Verb.CANCEL) {
      batch.cancelTasks(number, job.selected(), cancelReason(query));
    } else if (query.verb() == Query.Verb.SIGNAL) {
      query.signal().ifPresent(signal -> batch.signal(number, job.selected(), signal));
    } else if (query.verb() == Query.Verb.REQUEUE) {
      batch.requeue(number, job.selected());
    } else {
      batch.hold(number, query.verb() == Query.Verb.HOLD);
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
                  + finder.self()
                  + " are not yours to cancel; run jobctl there"));
      return;
    }
    batch.cancel(batch.numbersOf(query.owner()), cancelReason(query));
    attachedJobs.all().stream()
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
    store.commit(
        error ->
            answer.accept(
                Reply.acknowledgement(
                    error.map(cause -> "done, but a restart could undo it: " + cause))));
  }
}
