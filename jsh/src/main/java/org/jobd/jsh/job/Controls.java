package org.jobd.jsh.job;

import java.util.List;
import org.jobd.jsh.status.JobId;

/** What keeps a detached job's tasks from starting. Unlike its plan, this changes. */
public record Controls(boolean held, boolean cancelled, List<Dependency> awaited) {
  /** Another job that must end first. */
  public record Dependency(JobId job, boolean mustSucceed) {}

  public Controls {
    awaited = List.copyOf(awaited);
  }

  public boolean open() {
    return !held && !cancelled && awaited.isEmpty();
  }

  public Controls holding(boolean on) {
    return new Controls(on, cancelled, awaited);
  }

  public Controls cancelling() {
    return new Controls(held, true, awaited);
  }

  public Controls awaiting(List<Dependency> others) {
    return new Controls(held, cancelled, others);
  }
}
