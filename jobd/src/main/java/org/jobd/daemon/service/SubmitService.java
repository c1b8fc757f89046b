package org.jobd.daemon.service;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.store.JobNumbers;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.status.Reply;

/** Accepts detached jobs, and polls other hosts for the jobs that they depend on. */
public final class SubmitService {
  private static final long POLL_MILLIS = 500;
  private static final int MAX_PENDING_QUERIES = 200;

  /** Sends a query to the named host, which may be this host. */
  public interface QuerySender {
    void ask(String host, Query query, Consumer<Reply> answer);
  }

  private final String self;
  private final Batch batch;
  private final SqliteJobStore store;
  private final JobNumbers numbers;
  private final QuerySender querySender;
  private final Set<JobId> pendingQueries = new HashSet<>();
  private final long memoryLimitBytes = Runtime.getRuntime().maxMemory() / 2;

  public SubmitService(
      EventLoop loop,
      String self,
      Batch batch,
      SqliteJobStore store,
      JobNumbers numbers,
      QuerySender querySender) {
    this.self = self;
    this.batch = batch;
    this.store = store;
    this.numbers = numbers;
    this.querySender = querySender;
    loop.every(POLL_MILLIS, this::pollDependencies);
  }

  void submit(Submission original, Consumer<Reply> answer) {
    List<JobControls.Dependency> awaited =
        original.controls().dependencies().stream()
            .map(
                other ->
                    other.job().host().isEmpty()
                        ? new JobControls.Dependency(
                            new JobId(other.job().number(), self), other.mustSucceed())
                        : other)
            .distinct()
            .toList();
    Submission submission =
        new Submission(
            original.spec(),
            original.controls().withDependencies(awaited),
            original.batchCommand());
    store.whenLoaded(
        error -> {
          if (error.isEmpty()) {
            checkDependencies(awaited.iterator(), () -> accept(submission, answer), answer);
          } else {
            answer.accept(Reply.refusal(error.get()));
          }
        });
  }

  /** Refuses a dependency on a job that cannot be found, because its id is probably a typo. */
  private void checkDependencies(
      Iterator<JobControls.Dependency> awaited, Runnable next, Consumer<Reply> refuse) {
    if (!awaited.hasNext()) {
      next.run();
      return;
    }
    JobId id = awaited.next().job();
    querySender.ask(
        id.host(),
        Query.forJob(Query.Verb.FIND, Query.Requester.ANYONE, id.number()),
        reply -> {
          if (reply.failed()) {
            refuse.accept(
                Reply.refusal("cannot wait for " + id + ": " + reply.error().orElseThrow()));
          } else {
            checkDependencies(awaited, next, refuse);
          }
        });
  }

  private void accept(Submission submission, Consumer<Reply> answer) {
    BatchSpec spec = submission.spec();
    String refusal = batch.reserve(spec, memoryLimitBytes);
    if (refusal != null) {
      answer.accept(Reply.refusal(refusal));
      return;
    }
    JobStatus job =
        new JobStatus(
            numbers.next() + "@" + self,
            spec.name(),
            spec.constraints().user(),
            spec.constraints().type(),
            JobStatus.State.QUEUED,
            "",
            "",
            ExitStatus.NONE,
            0,
            new JobStatus.TaskCounts(spec.tasks(), 0, 0, 0),
            new JobStatus.Usage(System.currentTimeMillis(), 0, 0, 0, 0));
    store.submit(
        job,
        submission,
        error -> {
          answer.accept(error.isEmpty() ? Reply.of(List.of(job)) : Reply.refusal(error.get()));
          batch.unreserve(spec);
          if (error.isEmpty()) {
            batch.add(job, spec, submission.controls());
            submission.controls().dependencies().stream()
                .map(JobControls.Dependency::job)
                .filter(batch::isAwaitedElsewhere)
                .forEach(this::pollDependency);
          }
        });
  }

  private void pollDependencies() {
    List<JobId> awaited = new ArrayList<>(batch.awaitedElsewhere());
    Collections.shuffle(awaited);
    awaited.forEach(this::pollDependency);
  }

  private void pollDependency(JobId id) {
    if (pendingQueries.size() >= MAX_PENDING_QUERIES || !pendingQueries.add(id)) {
      return;
    }
    querySender.ask(
        id.host(),
        Query.forJob(Query.Verb.AWAIT, Query.Requester.ANYONE, id.number()),
        reply -> {
          pendingQueries.remove(id);
          if (reply.failedPermanently()) {
            batch.dependencyMissing(id);
          } else if (!reply.failed() && reply.job().state().hasEnded()) {
            batch.dependencyEnded(id, reply.job().state());
          }
        });
  }
}
