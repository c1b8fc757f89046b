package org.jobd.daemon.core.admission;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.protocol.QueueTerm;

/**
 * Knows which host speaks for the detached runs here. For a host's own jobs it is that host. For
 * the controllers' jobs it is the leader with the highest term so far, so a leader that has been
 * replaced without knowing it is ignored once its successor has listed the runs here.
 *
 * <p>The terms need not outlive the daemon. A start needs a grant from this daemon and then a
 * commit by a majority, which a replaced leader can no longer get.
 */
final class LeaderFence {
  private static final int MAX_QUEUES = 1000;

  /** Where news of a keeper's runs goes. */
  record Contact(String host, Optional<QueueTerm> term) {}

  private final Map<String, Contact> leaders = new HashMap<>();

  /** Takes a host as its queue's leader, unless a later term is known. */
  void claim(String host, QueueTerm term) {
    Contact known = leaders.get(nameOf(term));
    if (known == null
        ? leaders.size() < MAX_QUEUES
        : known.term.orElseThrow().term() <= term.term()) {
      leaders.put(nameOf(term), new Contact(host, Optional.of(term)));
    }
  }

  /** Returns the keeper that a message speaks for, or nothing if its sender has been replaced. */
  Optional<String> keeperFor(String host, Optional<QueueTerm> term) {
    return term.isEmpty()
        ? Optional.of(host)
        : term.map(LeaderFence::nameOf)
            .filter(name -> new Contact(host, term).equals(leaders.get(name)));
  }

  /** No link has the name of a queue, so news for one with no known leader goes nowhere. */
  Contact contact(String keeper) {
    return leaders.getOrDefault(keeper, new Contact(keeper, Optional.empty()));
  }

  /** No host's name may begin with this sign. */
  private static String nameOf(QueueTerm term) {
    return "=" + Long.toHexString(term.queue());
  }
}
