package org.jobd.jsh.job;

import java.util.List;
import org.jobd.jsh.status.JobId;

/**
 * The conditions that keep a detached job's tasks from starting. Unlike the {@link BatchSpec}, they
 * change during the job's life.
 */
public record JobControls(boolean held, boolean cancelled, List<Dependency> awaited) {
  /** Another job that must end first. */
  public record Dependency(JobId job, boolean mustSucceed) {}

  public JobControls {
    awaited = List.copyOf(awaited);
  }

  public boolean open() {
    return !held && !cancelled && awaited.isEmpty();
  }

  public JobControls holding(boolean on) {
    return new JobControls(on, cancelled, awaited);
  }

  public JobControls cancelling() {
    return new JobControls(held, true, awaited);
  }

  public JobControls awaiting(List<Dependency> others) {
    return new JobControls(held, cancelled, others);
  }
}
