package org.jobd.jsh.job;

import java.util.List;
import java.util.Set;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Bytes;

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
    Constraints constraints,
    Launch launch,
    boolean verbose,
    Bytes target,
    List<Bytes> otherPaths,
    List<Bytes> possibleOutputs,
    TransferSpec transferSpec,
    Fallback fallback) {
  /** What becomes of it if no host can take it now. */
  public enum Fallback {
    NONE,
    RUN_HERE
  }

  /**
   * Returns a small errand for one host, which starts at once and needs none of the caller's files.
   */
  public static Request withNoSlot(String name, String user, String host, Launch launch) {
    return new Request(
        name,
        new Constraints(user, JobTypes.DEFAULT, Set.of(host), 0, List.of()),
        launch,
        false,
        Bytes.EMPTY,
        List.of(),
        List.of(),
        TransferSpec.NONE,
        Fallback.NONE);
  }
}
