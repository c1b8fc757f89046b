package org.jobd.daemon.core.protocol;

import java.util.Optional;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.job.BatchCommand;

/**
 * All that a host is sent to start a detached run.
 *
 * @param term empty if the job is kept by the host that it was submitted on
 * @param name empty for a run that only keeps slots for a task on another host
 */
public record RunStart(
    Optional<QueueTerm> term, RunId run, Optional<TaskName> name, BatchCommand.TaskLaunch launch) {
  /** What users call a job, and one of its tasks. */
  public record TaskName(String job, String label) {}
}
