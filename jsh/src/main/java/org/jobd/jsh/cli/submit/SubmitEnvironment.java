package org.jobd.jsh.cli.submit;

import java.util.Set;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.SlurmVariables;
import org.jobd.jsh.make.MakeFlags;
import org.jobd.jsh.make.RecipeContext;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;

/** The part of a submitter's environment that a detached job gets. */
public final class SubmitEnvironment {
  /** Variables that describe the current job. A job that submits another must not pass them on. */
  private static final Set<String> OF_ONE_JOB =
      Set.of(
          "JOBD_JOB",
          "JOBD_ORIGIN",
          "JOBD_TASK",
          "JOBD_PART",
          "JOBD_ATTEMPT",
          "JOBD_STATUS",
          "JOBD_CHECKPOINT_DIR",
          BatchCommand.RUN,
          BatchCommand.HOST_FILE);

  /** These name the host file of a multi-host job to MPI. */
  private static final Set<String> HOST_FILE_NAMES =
      Set.of("HYDRA_HOST_FILE", "OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile");

  private SubmitEnvironment() {}

  public static Environment of(Invocation invocation) {
    Environment environment =
        RecipeContext.withoutBuildVariables(MakeFlags.withoutJobserver(invocation.environment()));
    if (environment.has(BatchCommand.HOST_FILE)) {
      environment = environment.without(HOST_FILE_NAMES::contains);
    }
    if (environment.has("JOBD_JOB")) {
      environment = SlurmVariables.without(environment);
    }
    return environment.without(OF_ONE_JOB::contains);
  }
}
