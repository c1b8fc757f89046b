package org.jobd.daemon.core.admission;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jspecify.annotations.Nullable;

/**
 * A node in the fair-share tree of this host's slots. Under the root are users; under each user,
 * the hosts that the user submits from; and under each host, one leaf for attached and one for
 * detached jobs.
 */
final class FairShareNode {
  /** The node that holds fewer slots goes first, and then the node that was served longer ago. */
  static final Comparator<FairShareNode> ORDER = FairShareNode::compare;

  private final @Nullable FairShareNode parent;
  private final Map<Object, FairShareNode> children = new HashMap<>();
  private int tickets;
  private int slots;
  private long lastServed;

  FairShareNode(@Nullable FairShareNode parent) {
    this.parent = parent;
  }

  /** Returns the leaf for a new ticket. {@link #leave} must be called on the leaf in the end. */
  FairShareNode join(String origin, ToExecutor.Ticket ticket) {
    FairShareNode leaf = child(ticket.user()).child(origin).child(ticket.detached());
    leaf.tickets++;
    return leaf;
  }

  private FairShareNode child(Object key) {
    return children.computeIfAbsent(key, unused -> new FairShareNode(this));
  }

  void leave() {
    tickets--;
  }

  /** Counts slots taken or freed, here and in every ancestor. Returns the latest turn number. */
  long countSlots(int change) {
    long latest = parent != null ? parent.countSlots(change) : lastServed + 1;
    slots += change;
    lastServed = change > 0 ? latest : lastServed;
    return latest;
  }

  /** Removes the descendants that have no tickets. Returns whether this node has none either. */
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
