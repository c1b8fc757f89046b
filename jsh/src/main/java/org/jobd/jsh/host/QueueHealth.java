package org.jobd.jsh.host;

import java.util.List;
import java.util.Map;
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
  public record Controller(Role role, OptionalLong lag) {}

  public enum Role {
    LEADER,
    FOLLOWER,
    /** It has no vote yet. */
    JOINING,
    /** It is down or silent, cannot use its files, or does not take itself for a controller. */
    ABSENT
  }
}
