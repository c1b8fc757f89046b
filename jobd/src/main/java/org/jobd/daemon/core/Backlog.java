package org.jobd.daemon.core;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.Needs;
import org.jspecify.annotations.Nullable;

/**
 * Lets detached tasks into placement, oldest first and only a few at a time. So a million cost no
 * more to place than a few dozen, and an attached job never stands behind more than those.
 */
final class Backlog {
  /** Enough to fill any host in a round trip or two. */
  private static final int WINDOW = 32;

  /** A task counts once more for each of these in its work, which bounds the starts under way. */
  private static final int WORK_BYTES = 512 << 10;

  /** Strands that the same hosts could take, and how many of their tasks are not yet sent. */
  private static final class Window {
    final TreeSet<Strand> ready = new TreeSet<>(Strand.ORDER);
    int used;
  }

  final NamedQueues queues = new NamedQueues();
  private final Map<Needs, Window> windows = new HashMap<>();
  private final Set<Needs> changed = new LinkedHashSet<>();

  /** Directories on one mount are seen by the same hosts, as a rule. */
  private static Needs key(Strand strand) {
    return strand.needs.seeing(
        strand.needs.directories().stream()
            .map(directory -> new Directory(Bytes.EMPTY, directory.identity().mountOnly()))
            .toList());
  }

  /** Something has happened to a strand or its job. */
  void review(Strand strand) {
    offer(strand);
    queues.advance(strand).forEach(this::offer);
  }

  private void offer(Strand strand) {
    Needs key = key(strand);
    if (mayGo(strand)) {
      windows.computeIfAbsent(key, unused -> new Window()).ready.add(strand);
      changed.add(key);
    } else if (windows.containsKey(key) && windows.get(key).ready.remove(strand)) {
      changed.add(key);
    }
  }

  private boolean mayGo(Strand strand) {
    return strand.isReady() && queues.ahead(strand) == null;
  }

  /** Returns a task to be placed, if any. {@link #passed} must follow. */
  @Nullable Task next() {
    for (Iterator<Needs> keys = changed.iterator(); keys.hasNext(); keys.remove()) {
      Needs key = keys.next();
      Window window = requireNonNull(windows.get(key));
      while (!window.ready.isEmpty() && !mayGo(window.ready.first())) {
        window.ready.pollFirst();
      }
      if (window.used < WINDOW && !window.ready.isEmpty()) {
        Task task = window.ready.first().draw();
        window.used += weight(task);
        return task;
      }
      if (window.used == 0) {
        windows.remove(key);
      }
    }
    return null;
  }

  /** The task has been sent to a host, or will not be for now. */
  void passed(Task task) {
    Needs key = key(task.strand);
    requireNonNull(windows.get(key)).used -= weight(task);
    changed.add(key);
  }

  private static int weight(Task task) {
    return 1 + task.job().plan.workBytes() / WORK_BYTES;
  }
}
