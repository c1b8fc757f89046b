package org.jobd.jsh.job;

import org.jobd.jsh.resource.Constraints;

/**
 * What it takes to schedule a detached job. Its {@link BatchCommand} is kept apart, on disk, until
 * it starts.
 *
 * @param everyHost it has one task for each of the hosts in its needs
 * @param hasEpilog a line is to run at home once its tasks have ended
 * @param workBytes the size of that work, which each start has to send
 */
public record BatchSpec(
    String name,
    Constraints constraints,
    ArraySpec array,
    boolean everyHost,
    int retries,
    boolean hasEpilog,
    int workBytes) {
  public int tasks() {
    return everyHost ? constraints.hosts().size() : Math.max(1, array.count());
  }
}
