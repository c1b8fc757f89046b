package org.jobd.jsh.status;

/**
 * A request to a submitting host to list or control its jobs.
 *
 * @param owner selects only this user's jobs; empty for everyone's
 * @param count the maximum number of jobs to return; for SHOW, the first task to list
 */
public record Query(Verb verb, Requester requester, long jobNumber, String owner, int count) {
  /** The most jobs or tasks in one reply. */
  public static final int MAX_ITEMS = 10_000;

  /** What the query asks for. The order is part of the protocol. */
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

  /** The user who sent a query, and whether that user may control other users' jobs. */
  public record Requester(String user, boolean administrator) {
    public static final Requester ANYONE = new Requester("", false);

    public boolean mayControl(String owner) {
      return administrator || user.equals(owner);
    }
  }

  public static Query forJob(Verb verb, Requester requester, long jobNumber) {
    return new Query(verb, requester, jobNumber, "", 0);
  }

  public Query withRequester(Requester other) {
    return new Query(verb, other, jobNumber, owner, count);
  }
}
