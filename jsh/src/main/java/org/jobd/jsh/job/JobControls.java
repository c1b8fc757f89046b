package org.jobd.jsh.job;

import java.util.BitSet;
import java.util.List;

/**
 * The conditions that keep a detached job's tasks from starting. Unlike the {@link BatchSpec}, they
 * change during the job's life.
 *
 * @param dependencies those that have yet to be met
 * @param beginMillis the wall-clock time that the job waits for; 0 once that has come
 * @param cancelledTasks the ordinals of the tasks that were cancelled by themselves
 */
public record JobControls(
    boolean held,
    boolean cancelled,
    List<Dependency> dependencies,
    Needs needs,
    IfUnmet ifUnmet,
    long beginMillis,
    BitSet cancelledTasks) {
  public static final int MAX_DEPENDENCIES = 1000;

  /** How many of its dependencies a job needs. The database has the names. */
  public enum Needs {
    ALL,
    ANY
  }

  /** What becomes of a job whose dependencies can no longer be met. The database has the names. */
  public enum IfUnmet {
    CANCEL,
    /** It stays queued, as under Slurm. */
    KEEP,
    /** That has happened. */
    KEPT
  }

  public JobControls {
    dependencies = List.copyOf(dependencies);
  }

  public JobControls(boolean held, boolean cancelled, List<Dependency> dependencies) {
    this(held, cancelled, dependencies, Needs.ALL, IfUnmet.CANCEL, 0, new BitSet(0));
  }

  /**
   * Returns whether any task may start. A corresponding dependency holds back only single tasks.
   */
  public boolean mayStart() {
    return !held && !cancelled && beginMillis == 0 && !waitsForJobs();
  }

  public boolean waitsForJobs() {
    return ifUnmet == IfUnmet.KEPT
        || dependencies.stream().anyMatch(other -> other.kind() != Dependency.Kind.CORRESPONDING);
  }

  public JobControls withHeld(boolean on) {
    return new JobControls(
        on, cancelled, dependencies, needs, ifUnmet, beginMillis, cancelledTasks);
  }

  public JobControls withCancelled() {
    return new JobControls(held, true, dependencies, needs, ifUnmet, beginMillis, cancelledTasks);
  }

  public JobControls withDependencies(List<Dependency> others) {
    return new JobControls(held, cancelled, others, needs, ifUnmet, beginMillis, cancelledTasks);
  }

  public JobControls withUnmet() {
    return new JobControls(
        held, cancelled, dependencies, needs, IfUnmet.KEPT, beginMillis, cancelledTasks);
  }

  public JobControls withBegin(long millis) {
    return new JobControls(held, cancelled, dependencies, needs, ifUnmet, millis, cancelledTasks);
  }

  public JobControls withCancelled(BitSet ordinals) {
    BitSet all = (BitSet) cancelledTasks.clone();
    all.or(ordinals);
    return new JobControls(held, cancelled, dependencies, needs, ifUnmet, beginMillis, all);
  }
}
