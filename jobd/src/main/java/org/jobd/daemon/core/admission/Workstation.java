package org.jobd.daemon.core.admission;

import org.jobd.daemon.core.protocol.Network;
import org.jobd.daemon.model.Clock;

/**
 * Lends this host to other hosts' jobs while its owner is away. Jobs submitted on this host count
 * as the owner's.
 */
public final class Workstation {
  private final String self;
  private final Clock clock;
  private final Admission admission;
  private final DetachedRuns detachedRuns;
  private final Network network;
  private long idleForMillis;
  private long ownerSeenMillis;
  private boolean ownerPresent;

  public Workstation(
      String self, Clock clock, Admission admission, DetachedRuns detachedRuns, Network network) {
    this.self = self;
    this.clock = clock;
    this.admission = admission;
    this.detachedRuns = detachedRuns;
    this.network = network;
  }

  /**
   * Sets how long the owner must have been away; 0 if this host is no workstation. A host that
   * becomes a workstation takes no jobs from other hosts for that long, but keeps the jobs that it
   * has.
   */
  public void configure(long millis) {
    if ((millis == 0) != (idleForMillis == 0)) {
      ownerSeenMillis = clock.millis();
      ownerPresent = false;
      admission.reserveForOwner(millis > 0);
    }
    idleForMillis = millis;
  }

  /** Takes the result of a check for the owner's activity. */
  public void updatePresence(boolean ownerHere) {
    if (idleForMillis == 0) {
      return;
    }
    ownerSeenMillis = ownerHere ? clock.millis() : ownerSeenMillis;
    admission.reserveForOwner(clock.millis() - ownerSeenMillis < idleForMillis);
    if (ownerHere && !ownerPresent) {
      admission.submitters().stream()
          .filter(host -> !host.equals(self))
          .forEach(network::lowerPriority);
      detachedRuns.evictOtherHostsRuns(self);
    }
    ownerPresent = ownerHere;
  }
}
