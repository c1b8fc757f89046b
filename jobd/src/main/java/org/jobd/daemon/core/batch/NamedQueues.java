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
  private static final String COMMON = "";

  private final Map<List<String>, Map<String, NavigableSet<Strand>>> queues = new HashMap<>();

  private static List<String> key(Strand strand) {
    return List.of(strand.needs.user(), strand.needs.queue());
  }

  /** Returns whether it has to stand in a line, and did not yet. */
  boolean join(Strand strand) {
    return !strand.needs.queue().isEmpty()
        && !isThrough(strand)
        && queues
            .computeIfAbsent(key(strand), key -> new HashMap<>())
            .computeIfAbsent(strand.pin(), pin -> new TreeSet<>(Strand.ORDER))
            .add(strand);
  }

  /** Returns a strand that must go first, if there is one. */
  @Nullable Strand ahead(Strand strand) {
    Map<String, NavigableSet<Strand>> lines =
        strand.needs.queue().isEmpty() ? Map.of() : queues.getOrDefault(key(strand), Map.of());
    for (Strand head : heads(lines, strand)) {
      if (head.job.number < strand.job.number) {
        return head;
      }
    }
    return null;
  }

  /** Lets a strand go if it is through, and returns those that this may have freed. */
  List<Strand> advance(Strand strand) {
    Map<String, NavigableSet<Strand>> lines =
        strand.needs.queue().isEmpty() ? null : queues.get(key(strand));
    NavigableSet<Strand> line = lines == null ? null : lines.get(strand.pin());
    if (lines == null || line == null || !isThrough(strand) || !line.remove(strand)) {
      return List.of();
    }
    if (line.isEmpty()) {
      lines.remove(strand.pin());
    }
    if (lines.isEmpty()) {
      queues.remove(key(strand));
    }
    return strand.pin().equals(COMMON)
        ? lines.values().stream().map(NavigableSet::first).toList()
        : heads(lines, strand);
  }

  private static boolean isThrough(Strand strand) {
    return (strand.job.controls.cancelled() || !strand.hasMore())
        && strand.out == (strand.pin().equals(COMMON) ? strand.sent : 0);
  }

  /** Returns the first of each line whose hosts the strand shares. */
  private static List<Strand> heads(Map<String, NavigableSet<Strand>> lines, Strand strand) {
    if (lines.isEmpty()) {
      return List.of();
    }
    Stream<String> pins =
        strand.pin().equals(COMMON)
            ? lines.keySet().stream().filter(pin -> pin.equals(COMMON) || strand.needs.allows(pin))
            : Stream.of(strand.pin(), COMMON);
    return pins.map(lines::get).filter(Objects::nonNull).map(NavigableSet::first).toList();
  }
}
