package org.jobd.daemon.core.admission;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Those whose jobs share this host fairly. Under the root are users; under each user, the hosts
 * that they submit from; and under each of those, attached and detached jobs.
 */
final class FairShareNode {
  /** The one that holds fewer slots goes first, and then the one that was served longer ago. */
  static final Comparator<FairShareNode> ORDER = FairShareNode::compare;

  private final @Nullable FairShareNode parent;
  private final Map<Object, FairShareNode> parts = new HashMap<>();
  private int members;
  private int slots;
  private long turn;

  FairShareNode(@Nullable FairShareNode parent) {
    this.parent = parent;
  }

  /** Returns the party of a new ticket, which must {@link #leave} it in the end. */
  FairShareNode join(String origin, ToExecutor.Ticket ticket) {
    FairShareNode fairShare = part(ticket.user()).part(origin).part(ticket.detached());
    fairShare.members++;
    return fairShare;
  }

  private FairShareNode part(Object key) {
    return parts.computeIfAbsent(key, unused -> new FairShareNode(this));
  }

  void leave() {
    members--;
  }

  /** It has taken some slots, or given them back. Returns the number of the latest turn. */
  long count(int change) {
    long latest = parent != null ? parent.count(change) : turn + 1;
    slots += change;
    turn = change > 0 ? latest : turn;
    return latest;
  }

  /** Forgets those that have no tickets. Returns whether this is one. */
  boolean prune() {
    parts.values().removeIf(FairShareNode::prune);
    return members == 0 && parts.isEmpty();
  }

  private static int compare(FairShareNode one, FairShareNode other) {
    int order = one.parent == null || other.parent == null ? 0 : compare(one.parent, other.parent);
    order = order != 0 ? order : Integer.compare(one.slots, other.slots);
    return order != 0 ? order : Long.compare(one.turn, other.turn);
  }
}
