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
  private final Map<Object, FairShareNode> children = new HashMap<>();
  private int tickets;
  private int slots;
  private long lastServed;

  FairShareNode(@Nullable FairShareNode parent) {
    this.parent = parent;
  }

  /** Returns the party of a new ticket, which must {@link #leave} it in the end. */
  FairShareNode join(String origin, ToExecutor.Ticket ticket) {
    FairShareNode fairShare = child(ticket.user()).child(origin).child(ticket.detached());
    fairShare.tickets++;
    return fairShare;
  }

  private FairShareNode child(Object key) {
    return children.computeIfAbsent(key, unused -> new FairShareNode(this));
  }

  void leave() {
    tickets--;
  }

  /** It has taken some slots, or given them back. Returns the number of the latest turn. */
  long count(int change) {
    long latest = parent != null ? parent.count(change) : lastServed + 1;
    slots += change;
    lastServed = change > 0 ? latest : lastServed;
    return latest;
  }

  /** Forgets those that have no tickets. Returns whether this is one. */
  boolean prune() {
    children.values().removeIf(FairShareNode::prune);
    return tickets == 0 && children.isEmpty();
  }

  private static int compare(FairShareNode one, FairShareNode other) {
    int order = one.parent == null || other.parent == null ? 0 : compare(one.parent, other.parent);
    order = order != 0 ? order : Integer.compare(one.slots, other.slots);
    return order != 0 ? order : Long.compare(one.lastServed, other.lastServed);
  }
}
