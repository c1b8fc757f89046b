package org.jobd.jsh.status;

/**
 * What jobctl asks of the host where jobs were submitted.
 *
 * @param owner only this user's jobs; empty for everyone's
 * @param count how many jobs of history; for SHOW, the first task to list
 */
public record Query(Verb verb, Asker asker, long number, String owner, int count) {
  /** The most jobs or tasks in one reply. */
  public static final int MOST = 10_000;

  /** The order is the protocol's. */
  public enum Verb {
    /** The jobs that run or wait. */
    LIST,
    HISTORY,
    /** One job. */
    FIND,
    /** One job, with its tasks and files. */
    SHOW,
    /** One job, as soon as it has ended or half a second has passed. */
    AWAIT,
    CANCEL,
    CANCEL_ALL,
    HOLD,
    RELEASE
  }

  /** Who asks, and whether they may control others' jobs. */
  public record Asker(String user, boolean administrator) {
    public static final Asker ANYONE = new Asker("", false);

    public boolean controls(String owner) {
      return administrator || user.equals(owner);
    }
  }

  public static Query about(Verb verb, Asker asker, long number) {
    return new Query(verb, asker, number, "", 0);
  }

  public Query by(Asker other) {
    return new Query(verb, other, number, owner, count);
  }
}
