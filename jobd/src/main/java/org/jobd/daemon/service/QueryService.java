package org.jobd.daemon.service;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.attached.Reason;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.status.Reply;

/** Answers queries about the jobs that were submitted on this host, from jobctl on any host. */
public final class QueryService {
  private static final long AWAIT_MILLIS = 500;

  /** Limits a reply's text, so that it fits in one frame whatever characters it holds. */
  private static final int MAX_REPLY_CHARACTERS = 2_400_000;

  private static final int MAX_QUEUED_READS = 5000;

  private final EventLoop loop;
  private final String self;
  private final Batch batch;
  private final AttachedJobs attachedJobs;
  private final SqliteJobStore store;

  /** Few reads run at once, because a page of history or of tasks can take megabytes. */
  private final Throttle storeReads = new Throttle(2);

  public QueryService(
      EventLoop loop, String self, Batch batch, AttachedJobs attachedJobs, SqliteJobStore store) {
    this.loop = loop;
    this.self = self;
    this.batch = batch;
    this.attachedJobs = attachedJobs;
    this.store = store;
  }

  /** The callback runs on a later turn of the event loop. */
  public void answer(Query query, Consumer<Reply> callback) {
    Consumer<Reply> answer = reply -> loop.soon(() -> callback.accept(reply));
    store.whenLoaded(
        error -> {
          switch (query.verb()) {
            case LIST -> loop.soon(() -> callback.accept(listing(live(query.owner()), error)));
            case HISTORY ->
                throttled(
                    answer,
                    done ->
                        store.history(
                            query.owner(),
                            Math.min(query.count(), Query.MAX_ITEMS),
                            reply ->
                                done.accept(
                                    reply.failed()
                                        ? reply
                                        : listing(reply.jobs().stream(), Optional.empty()))));
            case FIND -> find(query.jobNumber(), answer);
            case SHOW -> show(query, answer);
            case AWAIT -> await(query.jobNumber(), answer);
            case CANCEL_ALL -> cancelAll(query, error, answer);
            case CANCEL, HOLD, RELEASE -> control(query, answer);
          }
        });
  }

  private void throttled(Consumer<Reply> answer, Consumer<Consumer<Reply>> read) {
    if (storeReads.queued() >= MAX_QUEUED_READS) {
      answer.accept(
          Reply.temporaryFailure("too many listings wait for the disk of " + self + "; try again"));
      return;
    }
    storeReads.request(
        permit ->
            read.accept(
                reply -> {
                  answer.accept(reply);
                  permit.release();
                }));
  }

  private Stream<JobStatus> live(String owner) {
    return Stream.concat(
            attachedJobs.all().stream().map(AttachedJob::status), batch.statuses(owner))
        .filter(job -> owner.isEmpty() || job.user().equals(owner));
  }

  private Optional<JobStatus> live(long number) {
    return attachedJobs.find(number).map(AttachedJob::status).or(() -> batch.find(number));
  }

  private Reply listing(Stream<JobStatus> all, Optional<String> error) {
    List<JobStatus> jobs = new ArrayList<>();
    int characters = 0;
    for (JobStatus job : all.limit(Query.MAX_ITEMS + 1).toList()) {
      characters +=
          job.id().length()
              + job.name().length()
              + job.user().length()
              + job.type().length()
              + job.reason().length()
              + job.host().length();
      if (jobs.size() == Query.MAX_ITEMS || characters > MAX_REPLY_CHARACTERS) {
        return new Reply(
            Optional.of(
                "only " + jobs.size() + " jobs of " + self + " are listed; narrow it with -u"),
            Reply.ErrorKind.TEMPORARY,
            jobs);
      }
      jobs.add(job);
    }
    return new Reply(error, Reply.ErrorKind.TEMPORARY, jobs);
  }

  private void find(long number, Consumer<Reply> answer) {
    live(number)
        .ifPresentOrElse(
            job -> answer.accept(Reply.of(List.of(job))),
            () ->
                store.find(
                    number,
                    reply ->
                        answer.accept(
                            reply.failed() || !reply.jobs().isEmpty()
                                ? reply
                                : Reply.refusal(
                                    "there is no job "
                                        + number
                                        + "@"
                                        + self
                                        + ", or it has left history; see `jobctl jobs`"))));
  }

  /**
   * Reads the job before its tasks, so that a job that has ended is never shown with unfinished
   * tasks.
   */
  private void show(Query query, Consumer<Reply> answer) {
    find(
        query.jobNumber(),
        found -> {
          if (found.failed() || attachedJobs.find(query.jobNumber()).isPresent()) {
            answer.accept(found);
            return;
          }
          throttled(
              answer,
              done ->
                  store.detail(
                      query.jobNumber(),
                      query.count(),
                      detail ->
                          done.accept(
                              new Reply(
                                  detail.error(),
                                  detail.errorKind(),
                                  found.jobs(),
                                  detail.tasks(),
                                  detail.outputs(),
                                  detail.resources()))));
        });
  }

  /**
   * Replies at once only if the job has ended or does not exist. Otherwise waits up to {@link
   * #AWAIT_MILLIS} for it to end, so that a polling client does not spin.
   */
  private void await(long number, Consumer<Reply> answer) {
    find(
        number,
        found -> {
          if (found.failed() ? found.failedPermanently() : found.job().state().hasEnded()) {
            answer.accept(found);
            return;
          }
          AtomicBoolean answered = new AtomicBoolean();
          Runnable unwatch =
              batch.watch(
                  number,
                  ended -> {
                    answered.set(true);
                    answer.accept(Reply.of(List.of(ended)));
                  });
          loop.after(
              AWAIT_MILLIS,
              () -> {
                unwatch.run();
                if (!answered.get()) {
                  find(number, answer);
                }
              });
        });
  }

  private void control(Query query, Consumer<Reply> answer) {
    find(
        query.jobNumber(),
        found -> {
          Optional<String> refusal =
              found.failed() ? found.error() : whyRefused(query, found.job());
          if (refusal.isPresent() || found.job().state().hasEnded()) {
            answer.accept(Reply.acknowledgement(refusal));
          } else if (attachedJobs.find(query.jobNumber()).isPresent()) {
            attachedJobs.find(query.jobNumber()).orElseThrow().cancel(query.requester().user());
            answer.accept(Reply.of(List.of()));
          } else {
            if (query.verb() == Query.Verb.CANCEL) {
              batch.cancel(List.of(query.jobNumber()), cancelReason(query));
            } else {
              batch.hold(query.jobNumber(), query.verb() == Query.Verb.HOLD);
            }
            commitAndAcknowledge(answer);
          }
        });
  }

  private Optional<String> whyRefused(Query query, JobStatus job) {
    if (!query.requester().mayControl(job.user())) {
      return Optional.of(
          job.id() + " is a job of " + job.user() + "; only that user or root may control it");
    }
    if (query.verb() == Query.Verb.CANCEL) {
      return Optional.empty();
    }
    return job.state().hasEnded()
        ? Optional.of(job.id() + " has already ended")
        : attachedJobs.find(query.jobNumber()).isPresent()
            ? Optional.of(job.id() + " is attached to a jsh; stop that with Ctrl-Z instead")
            : Optional.empty();
  }

  private void cancelAll(Query query, Optional<String> error, Consumer<Reply> answer) {
    List<AttachedJob> attached =
        attachedJobs.all().stream()
            .filter(job -> job.status().user().equals(query.owner()))
            .toList();
    List<Long> detached = batch.numbersOf(query.owner());
    if (attached.isEmpty() && detached.isEmpty()) {
      answer.accept(Reply.acknowledgement(error));
      return;
    }
    if (!query.requester().mayControl(query.owner())) {
      answer.accept(
          Reply.refusal(
              "the jobs of "
                  + query.owner()
                  + " on "
                  + self
                  + " are not yours to cancel; run jobctl there"));
      return;
    }
    // Including one of the jobs in the reply shows the client that the user name matched something.
    List<JobStatus> sample = live(query.owner()).limit(1).toList();
    batch.cancel(detached, cancelReason(query));
    attached.forEach(job -> job.cancel(query.requester().user()));
    commitAndAcknowledge(
        reply -> answer.accept(new Reply(reply.error(), reply.errorKind(), sample)));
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
