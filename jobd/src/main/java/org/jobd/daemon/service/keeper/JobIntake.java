package org.jobd.daemon.service.keeper;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.SlurmVariables;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;

/** Accepts detached jobs, both new ones and retries. */
final class JobIntake {
  private final String keeper;
  private final Batch batch;
  private final SqliteJobStore store;
  private final DependencyPoller dependencies;
  private final Supplier<OptionalLong> slurmBlock;
  private final SlurmIdCounter slurmIds;
  private final long memoryLimitBytes = Runtime.getRuntime().maxMemory() / 2;

  JobIntake(KeptJobs jobs, DependencyPoller dependencies, Supplier<OptionalLong> slurmBlock) {
    this.keeper = jobs.name();
    this.batch = jobs.batch();
    this.store = jobs.store();
    this.dependencies = dependencies;
    this.slurmBlock = slurmBlock;
    this.slurmIds = new SlurmIdCounter(batch, store);
  }

  /** Submits a job again for the tasks that have not succeeded, with the query's environment. */
  void retry(Query query, Reply found, Supplier<JobId> newId, Consumer<Reply> answer) {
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
                        new Submission(
                            spec.with(spec.parts(), skipped, spec.slurm()),
                            new JobControls(false, false, List.of()),
                            withEnvironment(
                                command,
                                spec.slurm().isPresent()
                                    ? SlurmVariables.without(query.environment())
                                    : query.environment())),
                        newId,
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
    OptionalLong block = slurmBlock.get();
    return block.isEmpty() ? block : slurmIds.take(block.getAsLong(), count);
  }

  void accept(Submission submission, Supplier<JobId> newId, Consumer<Reply> answer) {
    BatchSpec asked = submission.spec();
    JobControls controls = submission.controls();
    BatchCommand command = submission.batchCommand();
    OptionalLong slurmId =
        asked.slurmId().isPresent() ? takeSlurmIds(asked.tasks()) : OptionalLong.empty();
    if (asked.slurmId().isPresent() && slurmId.isEmpty()) {
      answer.accept(
          Reply.refusal(
              "no Slurm ids are left for "
                  + keeper
                  + "; wait for jobs to end, or use `jobctl submit`"));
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
            newId.get().toString(),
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
