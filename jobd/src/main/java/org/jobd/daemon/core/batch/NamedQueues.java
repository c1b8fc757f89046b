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
 * Keeps the order of the jobs in each user's named queues. The executing host, not this class,
 * ensures that only one job of a queue runs there at a time, since the jobs may come from any host.
 *
 * <p>A queue has a subqueue for each host. A task group for one host stays in that host's subqueue
 * until it has ended, so hosts go at their own pace. A group that could go to several hosts stays
 * in a common subqueue until it has started.
 */
final class NamedQueues {
  private static final String ANY_HOST = "";

  private final Map<List<String>, Map<String, NavigableSet<TaskGroup>>> queues = new HashMap<>();

  private static List<String> key(TaskGroup group) {
    return List.of(group.constraints.user(), group.constraints.queue());
  }

  /** Adds a group to its queue. Returns false if it has no queue, is done, or is there already. */
  boolean join(TaskGroup group) {
    return !group.constraints.queue().isEmpty()
        && !isDone(group)
        && queues
            .computeIfAbsent(key(group), key -> new HashMap<>())
            .computeIfAbsent(group.onlyHost(), host -> new TreeSet<>(TaskGroup.ORDER))
            .add(group);
  }

  /** Returns a group that must go before this group, if there is one. */
  @Nullable TaskGroup ahead(TaskGroup group) {
    Map<String, NavigableSet<TaskGroup>> subqueues =
        group.constraints.queue().isEmpty() ? Map.of() : queues.getOrDefault(key(group), Map.of());
    for (TaskGroup head : heads(subqueues, group)) {
      if (head.job.number < group.job.number) {
        return head;
      }
    }
    return null;
  }

  /** Removes a group from its queue if done. Returns the groups that this may have unblocked. */
  List<TaskGroup> advance(TaskGroup group) {
    Map<String, NavigableSet<TaskGroup>> subqueues =
        group.constraints.queue().isEmpty() ? null : queues.get(key(group));
    NavigableSet<TaskGroup> subqueue = subqueues == null ? null : subqueues.get(group.onlyHost());
    if (subqueues == null || subqueue == null || !isDone(group) || !subqueue.remove(group)) {
      return List.of();
    }
    if (subqueue.isEmpty()) {
      subqueues.remove(group.onlyHost());
    }
    if (subqueues.isEmpty()) {
      queues.remove(key(group));
    }
    return group.onlyHost().equals(ANY_HOST)
        ? subqueues.values().stream().map(NavigableSet::first).toList()
        : heads(subqueues, group);
  }

  private static boolean isDone(TaskGroup group) {
    return (group.job.controls.cancelled() || !group.hasMore())
        && group.active == (group.onlyHost().equals(ANY_HOST) ? group.sent : 0);
  }

  /** Returns the head of each subqueue whose hosts the group could use. */
  private static List<TaskGroup> heads(
      Map<String, NavigableSet<TaskGroup>> subqueues, TaskGroup group) {
    if (subqueues.isEmpty()) {
      return List.of();
    }
    Stream<String> hosts =
        group.onlyHost().equals(ANY_HOST)
            ? subqueues.keySet().stream()
                .filter(host -> host.equals(ANY_HOST) || group.constraints.allows(host))
            : Stream.of(group.onlyHost(), ANY_HOST);
    return hosts.map(subqueues::get).filter(Objects::nonNull).map(NavigableSet::first).toList();
  }
}
