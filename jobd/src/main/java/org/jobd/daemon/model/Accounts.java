package org.jobd.daemon.model;

/**
 * The rules for which users a daemon serves, and which account each job runs under.
 *
 * @param system whether the daemon serves every ordinary user, and not only its own
 * @param daemonUser the user that the JVM runs as
 */
public record Accounts(boolean system, String daemonUser, long minUid) {
  private static final long FIRST_SERVICE_UID = 60_000;
  private static final long LAST_SERVICE_UID = 65_535;

  /** This is -2, which some systems give to nobody. */
  private static final long HIGH_NOBODY_UID = 0xFFFF_FFFEL;

  /** The account that a job may run under, or the reason why there is none. */
  public sealed interface AccountChoice {}

  public record Account(String user) implements AccountChoice {}

  public record Refusal(String reason) implements AccountChoice {}

  /** What a user of this host may do. Every user of a system daemon may view its state. */
  public enum Role {
    /** The one user of a personal daemon. */
    OWNER,
    /** Root, at a system daemon: may control the daemon, but not run jobs. */
    ADMINISTRATOR,
    USER,
    VIEWER,
    REFUSED;

    public boolean runsJobs() {
      return this == OWNER || this == USER;
    }

    public boolean controlsDaemon() {
      return this == OWNER || this == ADMINISTRATOR;
    }
  }

  public Role roleOf(String user, long uid) {
    if (!system) {
      return user.equals(daemonUser) ? Role.OWNER : Role.REFUSED;
    }
    return uid == 0
        ? Role.ADMINISTRATOR
        : isOrdinary(uid) && !user.equals(daemonUser) ? Role.USER : Role.VIEWER;
  }

  /** uids.h has the same rule, and jobd-spawn enforces it. */
  private boolean isOrdinary(long uid) {
    return uid >= minUid
        && (uid < FIRST_SERVICE_UID || uid > LAST_SERVICE_UID)
        && uid < HIGH_NOBODY_UID;
  }

  /**
   * Chooses the account for a job from a peer. A system peer speaks for many users, so its job runs
   * as the user of the same name or not at all. A personal peer is one person under any name.
   */
  public AccountChoice choose(KnownHost peer, boolean peerIsSystem, String user) {
    String confinedTo = system ? peer.account() : daemonUser;
    if (!peer.account().isEmpty() && !peer.account().equals(confinedTo)) {
      return new Refusal(
          "its jobd.hosts confines this host to "
              + peer.account()
              + ", and its jobd runs as "
              + daemonUser);
    }
    if (peerIsSystem) {
      return confinedTo.isEmpty() || confinedTo.equals(user)
          ? new Account(user)
          : new Refusal("it takes this host's jobs from " + confinedTo + " alone");
    }
    return confinedTo.isEmpty()
        ? new Refusal("it serves all users, so its jobd.hosts must give this personal host a user=")
        : new Account(confinedTo);
  }

  /** Returns whether the users who control a peer's daemon may drain this daemon. */
  public boolean acceptsControlFrom(KnownHost peer, boolean peerIsSystem) {
    return system == peerIsSystem
        && (peer.account().isEmpty() || (!system && peer.account().equals(daemonUser)));
  }
}
