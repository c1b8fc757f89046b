package org.jobd.daemon.service;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.store.JobNumbers;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.SlurmVariables;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.SlurmIds;

/** Accepts detached jobs, both new ones and retries. */
public final class SubmitService {
  private final String self;
  private final Batch batch;
  private final SqliteJobStore store;
  private final JobNumbers numbers;
  private final Cluster cluster;
  private final DependencyService dependencies;
  private final SlurmIdCounter slurmIds;

  /** Two singletons that were accepted at once would each miss the other. */
  private final Throttle singletons = new Throttle(1);

  private final long memoryLimitBytes = Runtime.getRuntime().maxMemory() / 2;

  public SubmitService(
      EventLoop loop,
      String self,
      Batch batch,
      SqliteJobStore store,
      JobNumbers numbers,
      Cluster cluster) {
    this.self = self;
    this.batch = batch;
    this.store = store;
    this.numbers = numbers;
    this.cluster = cluster;
    this.dependencies = new DependencyService(loop, batch, cluster);
    this.slurmIds = new SlurmIdCounter(batch, store);
  }

  void submit(Submission submission, Consumer<Reply> answer) {
    if (submission.controls().dependencies().stream()
        .anyMatch(other -> other.kind() == Dependency.Kind.SINGLETON)) {
      singletons.request(
          permit -> resolveAndAccept(submission, answer.andThen(unused -> permit.release())));
    } else {
      resolveAndAccept(submission, answer);
    }
  }

  private void resolveAndAccept(Submission submission, Consumer<Reply> answer) {
    store.whenLoaded(
        error -> {
          if (error.isPresent()) {
            answer.accept(Reply.refusal(error.get()));
          } else {
            dependencies.resolve(
                submission,
                resolved ->
                    accept(
                        submission.spec(),
                        submission.controls().withDependencies(resolved),
                        submission.batchCommand(),
                        answer),
                answer);
          }
        });
  }

  /** Submits a job again for the tasks that have not succeeded, with the query's environment. */
  void retry(Query query, Reply found, Consumer<Reply> answer) {
    Optional<String> refusal = whyNoRetry(query, found);
    if (refusal.isPresent()) {
      answer.accept(Reply.refusal(refusal.get()));
      return;
    }
    JobDetail old = found.detail().orElseThrow();
    BitSet skipped = unsuccessful(old);
    skipped.flip(0, old.spec().tasks());
    // The epilog must not be told that all went well while other tasks have failed or still run.
    BatchSpec spec =
        old.task().isEmpty() && old.job().state().hasEnded()
            ? old.spec()
            : old.spec().withoutEpilog();
    store.wholeCommand(
        old.job().number(),
        stored ->
            stored.ifPresentOrElse(
                command ->
                    accept(
                        spec.with(spec.parts(), skipped, spec.slurm()),
                        new JobControls(false, false, List.of()),
                        withEnvironment(
                            command,
                            spec.slurm().isPresent()
                                ? SlurmVariables.without(query.environment())
                                : query.environment()),
                        answer),
                () ->
                    answer.accept(
                        Reply.refusal(
                            "the command of "
                                + old.job().id()
                                + " is no longer stored; submit it again"))),
        error -> answer.accept(Reply.refusal(error)));
  }

  private static BitSet unsuccessful(JobDetail job) {
    BitSet ordinals = job.selected();
    ordinals.and(job.ended());
    ordinals.andNot(job.succeeded());
    return ordinals;
  }

  private static Optional<String> whyNoRetry(Query query, Reply found) {
    JobStatus job = found.job();
    if (!query.requester().user().equals(job.user())) {
      return Optional.of(
          job.id() + " is a job of " + job.user() + "; only that user may run it again");
    } else if (found.detail().isEmpty()) {
      return Optional.of(job.id() + " is not a detached job; run its command again");
    }
    JobDetail detail = found.detail().get();
    if (!detail.spec().parts().isEmpty() && (!job.state().hasEnded() || !detail.task().isEmpty())) {
      return Optional.of(
          "the tasks of a job file wait for each other; retry the whole job, once it has ended");
    }
    return unsuccessful(detail).isEmpty()
        ? Optional.of(
            "no task of " + detail.id() + " has failed or been cancelled; see `jobctl show`")
        : Optional.empty();
  }

  private static BatchCommand withEnvironment(BatchCommand command, Environment callers) {
    Environment environment =
        command.options().export().apply(callers).with("PWD", command.outputs().directory());
    return command.with(command.program().withEnvironment(environment), command.lastArguments());
  }

  OptionalLong takeSlurmIds(int count) {
    Long block = SlurmIds.blocks(cluster.hostNames()).get(self);
    return block == null ? OptionalLong.empty() : slurmIds.take(block, count);
  }

  private void accept(
      BatchSpec asked, JobControls controls, BatchCommand command, Consumer<Reply> answer) {
    OptionalLong slurmId =
        asked.slurmId().isPresent() ? takeSlurmIds(asked.tasks()) : OptionalLong.empty();
    if (asked.slurmId().isPresent() && slurmId.isEmpty()) {
      answer.accept(
          Reply.refusal(
              "this host has no Slurm ids left; wait for its jobs to end, or use `jobctl submit`"));
      return;
    }
    BatchSpec spec =
        slurmId.isEmpty()
            ? asked
            : asked.with(
                asked.parts(),
                asked.skipped(),
                asked.slurm().map(job -> job.withId(slurmId.getAsLong())));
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
            new JobStatus.TaskCounts(spec.tasks() - spec.skipped().cardinality(), 0, 0, 0),
            new JobStatus.Usage(System.currentTimeMillis(), 0, 0, 0, 0, 0));
    store.submit(
        job,
        new Submission(spec, controls, command),
        error -> {
          batch.unreserve(spec);
          if (error.isPresent()) {
            answer.accept(Reply.refusal(error.get()));
            return;
          }
          batch.add(job, spec, controls);
          answer.accept(
              Reply.of(
                  new JobDetail(
                      job,
                      spec,
                      controls,
                      spec.skipped(),
                      spec.skipped(),
                      command.outputs(),
                      List.of(),
                      "")));
          dependencies.pollNow(controls.dependencies());
        });
  }
}
