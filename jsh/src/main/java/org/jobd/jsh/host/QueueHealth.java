package org.jobd.jsh.host;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The controllers, as this daemon sees them.
 *
 * @param controllers by host; empty if there are none
 * @param problems why detached jobs cannot be submitted here, or what puts them at risk, each with
 *     its remedy
 */
public record QueueHealth(Map<String, Controller> controllers, List<String> problems) {
  public static final QueueHealth NONE = new QueueHealth(Map.of(), List.of());

  /**
   * One controller.
   *
   * @param lag how many committed log entries it lacks, if a leader has said
   */
  public record Controller(Role role, OptionalLong lag) {
    /** Returns a few words for a listing of hosts. */
    public String describe() {
      String behind = lag.orElse(0) == 0 ? "" : ", " + lag.getAsLong() + " log entries behind";
      return switch (role) {
        case LEADER -> "controller, the leader";
        case FOLLOWER -> "controller" + behind;
        case JOINING -> "controller, still joining" + behind;
        case ABSENT -> "controller, absent" + behind;
      };
    }
  }

  public Optional<Controller> of(String host) {
    return Optional.ofNullable(controllers.get(host));
  }

  public enum Role {
    LEADER,
    FOLLOWER,
    /** It has no vote yet. */
    JOINING,
    /** It is down or silent, cannot use its files, or does not take itself for a controller. */
    ABSENT
  }
}
