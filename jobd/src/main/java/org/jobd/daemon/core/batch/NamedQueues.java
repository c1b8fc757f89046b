package org.jobd.daemon.core.batch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the order of each user's named queues. That a host runs one job of a queue at a time is for
 * that host to see to, since the jobs may come from anywhere.
 *
 * <p>A strand for one host stands in that host's line until it has ended, so hosts go at their own
 * pace. One that could go to several stands in a common line until it has started.
 */
final class NamedQueues {
  private static final String ANY_HOST = "";

  private final Map<List<String>, Map<String, NavigableSet<TaskGroup>>> queues = new HashMap<>();

  private static List<String> key(TaskGroup group) {
    return List.of(group.constraints.user(), group.constraints.queue());
  }

  /** Returns whether it has to stand in a line, and did not yet. */
  boolean join(TaskGroup group) {
    return !group.constraints.queue().isEmpty()
        && !isDone(group)
        && queues
            .computeIfAbsent(key(group), key -> new HashMap<>())
            .computeIfAbsent(group.onlyHost(), host -> new TreeSet<>(TaskGroup.ORDER))
            .add(group);
  }

  /** Returns a strand that must go first, if there is one. */
  @Nullable TaskGroup ahead(TaskGroup group) {
    Map<String, NavigableSet<TaskGroup>> lines =
        group.constraints.queue().isEmpty() ? Map.of() : queues.getOrDefault(key(group), Map.of());
    for (TaskGroup head : heads(lines, group)) {
      if (head.job.number < group.job.number) {
        return head;
      }
    }
    return null;
  }

  /** Lets a strand go if it is through, and returns those that this may have freed. */
  List<TaskGroup> advance(TaskGroup group) {
    Map<String, NavigableSet<TaskGroup>> lines =
        group.constraints.queue().isEmpty() ? null : queues.get(key(group));
    NavigableSet<TaskGroup> line = lines == null ? null : lines.get(group.onlyHost());
    if (lines == null || line == null || !isDone(group) || !line.remove(group)) {
      return List.of();
    }
    if (line.isEmpty()) {
      lines.remove(group.onlyHost());
    }
    if (lines.isEmpty()) {
      queues.remove(key(group));
    }
    return group.onlyHost().equals(ANY_HOST)
        ? lines.values().stream().map(NavigableSet::first).toList()
        : heads(lines, group);
  }

  private static boolean isDone(TaskGroup group) {
    return (group.job.controls.cancelled() || !group.hasMore())
        && group.active == (group.onlyHost().equals(ANY_HOST) ? group.sent : 0);
  }

  /** Returns the first of each line whose hosts the strand shares. */
  private static List<TaskGroup> heads(
      Map<String, NavigableSet<TaskGroup>> lines, TaskGroup group) {
    if (lines.isEmpty()) {
      return List.of();
    }
    Stream<String> hosts =
        group.onlyHost().equals(ANY_HOST)
            ? lines.keySet().stream()
                .filter(host -> host.equals(ANY_HOST) || group.constraints.allows(host))
            : Stream.of(group.onlyHost(), ANY_HOST);
    return hosts.map(lines::get).filter(Objects::nonNull).map(NavigableSet::first).toList();
  }
}
