package org.jobd.daemon.core.admission;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jobd.jsh.host.HostRecord;

/** The items of this host's named resources, each of which one job at a time may hold. */
final class ItemPool {
  private Map<String, List<String>> listed = Map.of();

  /** An item stays held if jobd.conf drops it, in case it is listed again. */
  private final Map<String, Set<String>> held = new HashMap<>();

  void configure(Map<String, List<String>> items) {
    listed = items;
  }

  List<String> free(String resource) {
    Set<String> taken = held.getOrDefault(resource, Set.of());
    return listed.getOrDefault(resource, List.of()).stream()
        .filter(item -> !taken.contains(item))
        .toList();
  }

  /** Returns the first free items, of which there must be enough. */
  Map<String, List<String>> choose(Map<String, Integer> counts) {
    Map<String, List<String>> chosen = new TreeMap<>();
    counts.forEach(
        (resource, count) -> chosen.put(resource, List.copyOf(free(resource).subList(0, count))));
    return chosen;
  }

  void hold(Map<String, List<String>> items) {
    items.forEach(
        (resource, names) ->
            held.computeIfAbsent(resource, unused -> new HashSet<>()).addAll(names));
  }

  void release(Map<String, List<String>> items) {
    items.forEach((resource, names) -> names.forEach(requireNonNull(held.get(resource))::remove));
  }

  Map<String, HostRecord.ItemUse> use() {
    Map<String, HostRecord.ItemUse> use = new TreeMap<>();
    listed.forEach(
        (resource, items) ->
            use.put(
                resource,
                new HostRecord.ItemUse(items.size(), items.size() - free(resource).size())));
    return use;
  }
}
