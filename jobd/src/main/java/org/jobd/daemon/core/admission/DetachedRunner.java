package org.jobd.daemon.core.admission;

import org.jobd.daemon.model.RunId;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.wire.ToJob;

/** Runs detached jobs on this host, and keeps a record of each that outlives the daemon. */
public interface DetachedRunner {
  /**
   * A run, and who keeps its job.
   *
   * @param keeper the submitting host's name, or a name for the controllers' queue that no host has
   */
  record Key(String keeper, RunId run) {
    /** Returns the value of {@link BatchCommand#RUN} in the run's environment. */
    public String name() {
      return run.job() + "@" + keeper + "+" + run.ordinal() + "+" + run.attempt();
    }
  }

  /** Returns a number that changes whenever a record may have been lost, as in a power cut. */
  long epoch();

  /** Starts a run. {@link DetachedRuns#ended} must follow, though perhaps in a later daemon. */
  void start(Key key, Allocation allocation, BatchCommand.TaskLaunch start);

  /** Sends an order to the supervisor of a run that has not ended. */
  void order(Key key, ToJob order);

  /** Removes the record of a run that has ended. */
  void discard(Key key);
}
