package org.jobd.daemon.core.admission;

import java.util.LinkedHashMap;
import java.util.Map;

/** A submitter's link, as the executing host sees it. */
final class SubmitterSession {
  final String name;

  /** Its tickets that are queued, or granted and not yet used. */
  final Map<Long, Allocation> tickets = new LinkedHashMap<>();

  /** Its attached jobs, whose leases need renewing. */
  int running;

  boolean connected = true;

  /** The newest of our records that it has been sent. */
  long sequence = -1;

  long sentMillis;
  long heartbeatMillis;

  SubmitterSession(String name) {
    this.name = name;
  }
}
