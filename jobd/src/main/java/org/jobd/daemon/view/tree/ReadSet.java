package org.jobd.daemon.view.tree;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Every path that a job has looked up, found or not, with the version that it saw. The job's result
 * counts only if each still has that version on the caller's host.
 */
public final class ReadSet {
  /** What lies here changes too seldom to be worth a check before the commit's. */
  private static final List<String> SYSTEM_DIRECTORIES = List.of("/usr/", "/lib", "/etc/");

  private final Map<String, Long> versions = new HashMap<>();
  private List<String> unchecked = new ArrayList<>();

  /** Python checks these files itself, and any number of jobs may write the same one. */
  public static boolean isPythonCache(String path) {
    return path.contains("/__pycache__/") || path.endsWith("/__pycache__");
  }

  void add(String path, CallerEntry entry) {
    if (!entry.isAbsent() || !isPythonCache(path)) {
      put(path, entry.version());
    }
  }

  public boolean contains(String path) {
    return versions.containsKey(path);
  }

  private void put(String path, long version) {
    versions.put(path, version);
    for (String directory : SYSTEM_DIRECTORIES) {
      if (path.startsWith(directory)) {
        return;
      }
    }
    unchecked.add(path);
  }

  void remove(String path) {
    versions.remove(path);
  }

  /** Returns the new paths that are worth an early check, each after its directories. */
  public SortedMap<String, Long> takeUnchecked() {
    SortedMap<String, Long> taken = new TreeMap<>();
    unchecked.stream()
        .filter(versions::containsKey)
        .forEach(path -> taken.put(path, versions.get(path)));
    unchecked = new ArrayList<>();
    return taken;
  }

  public SortedMap<String, Long> all() {
    return new TreeMap<>(versions);
  }
}
