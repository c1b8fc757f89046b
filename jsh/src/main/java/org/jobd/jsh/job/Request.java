package org.jobd.jsh.job;

import java.util.List;

/**
 * A job as its caller asks for it.
 *
 * @param name the command, shortened for listings
 * @param verbose the caller wants to be told where it runs, and why
 * @param target the file that make expects of it; empty if that is not known
 * @param otherPaths directories outside the working one that it is known to use
 * @param possibleOutputs paths that it may write, which the caller must see afresh once it has
 *     ended
 */
public record Request(
    String name,
    Needs needs,
    Launch launch,
    boolean verbose,
    Bytes target,
    List<Bytes> otherPaths,
    List<Bytes> possibleOutputs,
    Freight freight,
    Fallback fallback) {
  /** What becomes of it if no host can take it now. */
  public enum Fallback {
    NONE,
    RUN_HERE
  }
}
