package org.jobd.daemon.peer;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobd.jsh.wire.ToJob;

/** The frames of one link's early starts, which wait here until their tickets are decided. */
final class HeldStarts {
  private static final int MAX_BYTES = 4 << 20;

  private static final class Held {
    final List<ToJob> messages = new ArrayList<>();
    int bytes;
  }

  private final Map<Long, Held> byTicket = new HashMap<>();
  private int totalBytes;

  boolean holds(long ticket) {
    return !byTicket.isEmpty() && byTicket.containsKey(ticket);
  }

  /** Keeps a message. Returns false if so much is now held that the start should be given up. */
  boolean add(long ticket, ToJob message, int bytes) {
    Held held = byTicket.computeIfAbsent(ticket, unused -> new Held());
    held.messages.add(message);
    held.bytes += bytes;
    totalBytes += bytes;
    return totalBytes <= MAX_BYTES;
  }

  /** Returns a job's messages in order, and forgets them. */
  List<ToJob> take(long ticket) {
    Held held = byTicket.remove(ticket);
    if (held == null) {
      return List.of();
    }
    totalBytes -= held.bytes;
    return held.messages;
  }
}
