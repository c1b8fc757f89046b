package org.jobd.jsh.job;

import java.util.List;
import org.jobd.jsh.status.JobId;

/**
 * The conditions that keep a detached job's tasks from starting. Unlike the {@link BatchSpec}, they
 * change during the job's life.
 */
public record JobControls(boolean held, boolean cancelled, List<Dependency> dependencies) {
  /** Another job that must end first. */
  public record Dependency(JobId job, boolean mustSucceed) {}

  public JobControls {
    dependencies = List.copyOf(dependencies);
  }

  public boolean mayStart() {
    return !held && !cancelled && dependencies.isEmpty();
  }

  public JobControls withHeld(boolean on) {
    return new JobControls(on, cancelled, dependencies);
  }

  public JobControls withCancelled() {
    return new JobControls(held, true, dependencies);
  }

  public JobControls withDependencies(List<Dependency> others) {
    return new JobControls(held, cancelled, others);
  }
}
