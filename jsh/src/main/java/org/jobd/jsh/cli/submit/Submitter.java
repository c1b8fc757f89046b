package org.jobd.jsh.cli.submit;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.usage.UsageException;

/**
 * Takes a job from what the user has handed in, through the profile script and the checks, to the
 * queue.
 */
public record Submitter(Cluster cluster, Caller caller, Listener listener) {
  /** Gets exactly one of these calls. */
  public interface Listener {
    void invalid(String causeAndRemedy);

    void failed(String causeAndRemedy);

    /** The options are all those of sbatch, the script's included. */
    void submitted(JobDetail job, List<String> warnings, SlurmOptions sbatchOptions);
  }

  /** The supplier may throw {@link UsageException}. */
  public void submit(Supplier<JobInput> supplier) {
    reportingUsageErrors(
        () -> {
          JobInput input = supplier.get();
          SubmissionBuilder asked = new SubmissionBuilder(caller, cluster, input, List.of());
          if (cluster.hasProfileScript()) {
            applyProfile(input, asked.submission, new ArrayList<>());
          } else {
            checkAndSubmit(input, asked);
          }
        });
  }

  /** Runs the profile script for the job, or for each task of a job file in turn. */
  private void applyProfile(JobInput input, Submission asked, List<SubmitOptions> overrides) {
    cluster.runProfileScript(
        ProfileScript.describe(asked, input, overrides.size()),
        answer ->
            reportingUsageErrors(
                () -> {
                  overrides.add(ProfileScript.parseOverrides(answer));
                  if (overrides.size() < input.namedTasks().size()) {
                    applyProfile(input, asked, overrides);
                  } else {
                    checkAndSubmit(input, new SubmissionBuilder(caller, cluster, input, overrides));
                  }
                }),
        error -> listener.failed("the profile script " + error + "; mend profile in jobd.conf"));
  }

  private void checkAndSubmit(JobInput input, SubmissionBuilder built) {
    PathChecks checks = new PathChecks(caller, input, built.options, built.submission);
    checks.requireRunnable();
    checks.checkFiles(
        () ->
            cluster.submit(
                built.submission,
                reply -> {
                  if (reply.failed()) {
                    listener.failed(reply.error().orElseThrow());
                  } else {
                    listener.submitted(
                        reply.detail().orElseThrow(), built.warnings(), built.sbatchOptions());
                  }
                }),
        listener::failed);
  }

  private void reportingUsageErrors(Runnable step) {
    try {
      step.run();
    } catch (UsageException e) {
      listener.invalid(String.valueOf(e.getMessage()));
    }
  }
}
