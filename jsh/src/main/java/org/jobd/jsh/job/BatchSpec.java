package org.jobd.jsh.job;

import org.jobd.jsh.resource.Constraints;

/**
 * The part of a detached job that the scheduler needs. The {@link BatchCommand} stays on disk until
 * a task starts.
 *
 * @param everyHost the job has one task for each host in its constraints
 * @param hasEpilog a {@code --then} line runs on the submitting host once the tasks have ended
 * @param commandBytes the size of the {@link BatchCommand}, which is sent at each start
 */
public record BatchSpec(
    String name,
    Constraints constraints,
    ArraySpec array,
    boolean everyHost,
    int retries,
    boolean hasEpilog,
    int commandBytes) {
  public int tasks() {
    return everyHost ? constraints.hosts().size() : Math.max(1, array.count());
  }
}
