package org.jobd.daemon.core.admission;

import java.util.LinkedHashMap;
import java.util.Map;

/** A submitter's link, as the executing host sees it. */
final class SubmitterSession {
  final String name;

  /** The submitter's tickets that are queued, or granted and not yet used. */
  final Map<Long, Allocation> tickets = new LinkedHashMap<>();

  /** How many of the submitter's attached jobs run here, and so have leases to renew. */
  int running;

  boolean connected = true;

  /** The sequence number of the newest of our records that the submitter has been sent. */
  long sentSequence = -1;

  long sentMillis;
  long heartbeatMillis;

  SubmitterSession(String name) {
    this.name = name;
  }
}
