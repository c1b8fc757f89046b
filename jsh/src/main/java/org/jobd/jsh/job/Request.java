package org.jobd.jsh.job;

import java.util.List;
import java.util.Set;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Bytes;

/**
 * An attached job as its caller requests it.
 *
 * @param name the command, shortened for listings
 * @param verbose the caller wants to be told where the job runs, and why
 * @param target the file that make expects the job to write; empty if unknown
 * @param mainInput the file whose size hints at how long the job takes; empty if unknown
 * @param otherPaths directories outside the working directory that the job is known to use
 * @param possibleOutputs paths that the job may write, which the caller's host must refresh once
 *     the job has ended
 */
public record Request(
    String name,
    Constraints constraints,
    Launch launch,
    boolean verbose,
    Bytes target,
    Bytes mainInput,
    List<Bytes> otherPaths,
    List<Bytes> possibleOutputs,
    TransferSpec transferSpec,
    Fallback fallback,
    ViewPolicy viewPolicy) {
  /** Whether the job may run in a view, and what happens if it has to leave one. */
  public enum ViewPolicy {
    NO_VIEW,
    /** A job that fails in a view, or leaves it, is run again on its caller's host. */
    REPEAT_HERE,
    /**
     * As {@link #REPEAT_HERE}, and the job gets a view even on a host that sees its directories,
     * because it may use files in others.
     */
    PREFERRED,
    /** The job needs another host. Its failure in a view counts, and it fails if it leaves one. */
    NEVER_HERE
  }

  /** What happens to the job if no host can take it now. */
  public enum Fallback {
    NONE,
    RUN_HERE
  }

  /** Requests a small helper job that starts at once and needs none of the caller's files. */
  public static Request withNoSlot(String name, String user, String host, Launch launch) {
    return new Request(
        name,
        new Constraints(user, JobTypes.DEFAULT, Set.of(host), 0, List.of()),
        launch,
        false,
        Bytes.EMPTY,
        Bytes.EMPTY,
        List.of(),
        List.of(),
        TransferSpec.NONE,
        Fallback.NONE,
        ViewPolicy.NO_VIEW);
  }
}
