package org.jobd.daemon.core.cluster;

import org.jobd.daemon.model.Timing;

/** The ways to lose a host that runs our jobs, and the rule for when silence means loss. */
public enum HostLoss {
  SILENT("fell silent"),
  RESTARTED("came back without it"),
  UNLISTED("is no longer in jobd.hosts");

  private final String text;

  HostLoss(String text) {
    this.text = text;
  }

  /**
   * Returns whether a host has been silent for so long that any lease of ours there has run out.
   */
  public static boolean isCertain(long silentMillis, long leaseMillis) {
    return silentMillis >= leaseMillis + Timing.LEASE_MARGIN_MILLIS;
  }

  /** Returns what follows the host's name in a sentence about a task. */
  public String text() {
    return text;
  }
}
