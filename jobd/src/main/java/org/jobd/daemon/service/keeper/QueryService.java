package org.jobd.daemon.service.keeper;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;

/** Answers queries about a keeper's jobs, from jobctl on any host. */
final class QueryService {
  private static final long AWAIT_MILLIS = 500;

  /** Limits a reply's text, so that it fits in one frame whatever characters it holds. */
  private static final int MAX_REPLY_CHARACTERS = 2_400_000;

  /** Likewise for the details of jobs. */
  private static final long MAX_DETAIL_BYTES = 6 << 20;

  private static final int MAX_QUEUED_READS = 5000;

  private final EventLoop loop;
  private final String self;
  private final Batch batch;
  private final KeptJobs kept;
  private final SqliteJobStore store;
  private final JobFinder finder;
  private final ControlService control;

  /** Few reads run at once, because a page of history or of tasks can take megabytes. */
  private final Throttle storeReads = new Throttle(2);

  QueryService(EventLoop loop, KeptJobs kept) {
    this.loop = loop;
    this.self = kept.name();
    this.batch = kept.batch();
    this.kept = kept;
    this.store = kept.store();
    this.finder = new JobFinder(kept);
    this.control = new ControlService(finder, kept);
  }

  /** The callback runs on a later turn of the event loop. */
  void answer(Query query, Consumer<Reply> callback) {
    Consumer<Reply> answer = reply -> loop.soon(() -> callback.accept(reply));
    store.whenLoaded(
        error -> finder.withOwnNumber(query, answer, resolved -> answer(resolved, error, answer)));
  }

  /** The error says why the jobs of an earlier daemon could not be read. */
  private void answer(Query query, Optional<String> error, Consumer<Reply> answer) {
    switch (query.verb()) {
      case LIST -> loop.soon(() -> answer.accept(listing(live(query.owner()), error)));
      case QUEUE -> loop.soon(() -> answer.accept(details(batch.details(query.owner()), error)));
      case HISTORY ->
          throttled(
              answer,
              done ->
                  store.history(
                      query,
                      reply ->
                          done.accept(
                              reply.failed()
                                  ? reply
                                  : listing(reply.jobs().stream(), Optional.empty()))));
      case ACCOUNT ->
          throttled(
              answer,
              done ->
                  store.account(
                      query,
                      MAX_DETAIL_BYTES,
                      reply -> done.accept(reply.failed() ? reply : account(reply))));
      case USAGE -> throttled(answer, done -> store.usage(query.sinceMillis(), done));
      case SEARCH ->
          query
              .search()
              .ifPresentOrElse(
                  search -> throttled(answer, done -> new SearchService(kept).search(search, done)),
                  () -> answer.accept(Reply.refusal("a search must say what it is for")));
      case FIND -> finder.find(query.jobNumber(), answer);
      case PROGRESS -> finder.progress(query, answer);
      case SHOW, RETRY -> throttled(answer, done -> finder.show(query, done));
      case AWAIT -> await(query, answer);
      case CANCEL_ALL -> {
        Optional<JobStatus> sample = live(query.owner()).findFirst();
        if (sample.isEmpty()) {
          answer.accept(Reply.acknowledgement(error));
        } else {
          control.cancelAll(query, sample, answer);
        }
      }
      case CANCEL, HOLD, RELEASE, SIGNAL, REQUEUE -> control.control(query, answer);
      case LIST_RUNS, CANCEL_RUNS -> answer.accept(Reply.refusal("runs are asked of their hosts"));
    }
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
    return Stream.concat(kept.allAttached().map(AttachedJob::status), batch.statuses(owner))
        .filter(job -> owner.isEmpty() || job.user().equals(owner));
  }

  /** The disk does not say which tasks of a job that goes on have ended, so the core is asked. */
  private Reply account(Reply stored) {
    return details(
        stored.details().stream()
            .map(
                detail ->
                    batch
                        .detail(detail.job().number())
                        .map(now -> now.withTasksOf(detail))
                        .orElse(detail)),
        Optional.empty());
  }

  private Reply details(Stream<JobDetail> all, Optional<String> error) {
    List<JobDetail> details = new ArrayList<>();
    long bytes = 0;
    for (Iterator<JobDetail> each = all.limit(Query.MAX_ITEMS + 1L).toList().iterator();
        each.hasNext(); ) {
      JobDetail next = each.next();
      bytes += next.sizeBytes();
      if (details.size() == Query.MAX_ITEMS || bytes > MAX_DETAIL_BYTES) {
        return new Reply(
            Optional.of(tooMany(details.size())),
            Reply.ErrorKind.TEMPORARY,
            List.of(),
            details,
            List.of());
      }
      details.add(next);
    }
    return new Reply(error, Reply.ErrorKind.TEMPORARY, List.of(), details, List.of());
  }

  private String tooMany(int listed) {
    return "only " + listed + " jobs of " + self + " are listed; narrow it with -u";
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
        return new Reply(Optional.of(tooMany(jobs.size())), Reply.ErrorKind.TEMPORARY, jobs);
      }
      jobs.add(job);
    }
    return new Reply(error, Reply.ErrorKind.TEMPORARY, jobs);
  }

  /**
   * Replies at once only if the job, or the tasks that were named, have ended or do not exist.
   * Otherwise waits up to {@link #AWAIT_MILLIS} for the job to end, so that a polling client does
   * not spin.
   */
  private void await(Query query, Consumer<Reply> answer) {
    Consumer<Consumer<Reply>> find =
        next -> {
          if (query.task().isEmpty()) {
            finder.find(query.jobNumber(), next);
          } else {
            finder.progress(query, next);
          }
        };
    find.accept(
        found -> {
          if (found.failed() ? found.failedPermanently() : found.selected().state().hasEnded()) {
            answer.accept(found);
            return;
          }
          AtomicBoolean answered = new AtomicBoolean();
          Runnable unwatch =
              batch.watch(
                  query.jobNumber(),
                  ended -> {
                    answered.set(true);
                    answer.accept(Reply.of(List.of(ended)));
                  });
          loop.after(
              AWAIT_MILLIS,
              () -> {
                unwatch.run();
                if (!answered.get()) {
                  find.accept(answer);
                }
              });
        });
  }
}
