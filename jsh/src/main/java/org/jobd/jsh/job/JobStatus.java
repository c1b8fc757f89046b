package org.jobd.jsh.job;

/**
 * A job that has not ended, for listings.
 *
 * @param reason what it waits for; empty if it runs
 * @param host empty until it runs
 * @param elapsedMillis since it entered its present state
 */
public record JobStatus(
    String id,
    String name,
    String user,
    String type,
    State state,
    String reason,
    String host,
    long elapsedMillis) {
  /** The order is the protocol's. */
  public enum State {
    QUEUED,
    RUNNING
  }
}
