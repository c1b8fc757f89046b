package org.jobd.daemon.core.protocol;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a controller tells every host about its copy of the queue.
 *
 * @param listed the controllers that its jobd.conf names
 * @param group empty until it has joined a queue
 * @param lags from a leader: how many committed log entries each other controller lacks
 * @param error why it cannot use its files
 */
public record ReplicaState(
    Member self,
    Set<String> listed,
    Optional<Group> group,
    Role role,
    int term,
    Map<String, Long> lags,
    Optional<String> error) {
  public static final int MAX_CONTROLLERS = 7;

  /** A host with one set of files. A host that has lost them comes back as another member. */
  public record Member(String host, long incarnation) {}

  /**
   * The controllers that keep a queue.
   *
   * @param founders the members that the queue began with
   * @param index the position in the log of the last committed change of members
   * @param members the voters, and those that are still fetching the queue
   */
  public record Group(
      long queue, List<Member> founders, long index, List<Member> members, List<Member> voters) {}

  /** The order is part of the protocol. */
  public enum Role {
    /** It has no vote yet. */
    JOINING,
    FOLLOWER,
    LEADER
  }

  public boolean belongsTo(long queue) {
    return group.isPresent() && group.get().queue == queue;
  }
}
