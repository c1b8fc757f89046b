package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.text.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Lets detached tasks into placement, oldest first and only a few at a time. So a million cost no
 * more to place than a few dozen.
 */
final class Backlog {
  /** Enough to fill any host in a round trip or two. */
  private static final int WINDOW = 32;

  /**
   * Past this many tasks in placement, only a window that has none there lets one in; and past
   * twice as many, none does. So they leave room for attached jobs' tickets at any host.
   */
  private static final int MANY_TASKS = 1000;

  /** Bounds the commands and scripts that are in memory on their way to hosts. */
  private static final long STARTING_BYTES = 24 << 20;

  /** Strands that the same hosts could take, and how many of their tasks are not yet sent. */
  private static final class Window {
    final TreeSet<TaskGroup> ready = new TreeSet<>(TaskGroup.ORDER);
    int used;
  }

  final NamedQueues queues = new NamedQueues();
  private final Map<Constraints, Window> windows = new HashMap<>();
  private final Set<Constraints> changed = new LinkedHashSet<>();
  private final Set<Constraints> waitingForRoom = new LinkedHashSet<>();

  /** The windows whose next task is too large to start before others have been sent. */
  private final Set<Constraints> waitingForMemory = new LinkedHashSet<>();

  private int placing;
  private long startingBytes;

  /**
   * Counts a task's work as on its way to a host, and returns true; or returns false if there is no
   * room for it.
   */
  boolean beginStart(Task task) {
    boolean room = hasMemoryFor(task.group);
    startingBytes += room ? task.job().spec.workBytes() : 0;
    return room;
  }

  void endStart(Task task) {
    startingBytes -= task.job().spec.workBytes();
    changed.addAll(waitingForMemory);
    waitingForMemory.clear();
  }

  /** Each leaves as much again free, so that large ones cannot keep small ones out. */
  private boolean hasMemoryFor(TaskGroup group) {
    return startingBytes + 2L * group.job.spec.workBytes() <= STARTING_BYTES;
  }

  /** Directories on one mount are seen by the same hosts, as a rule. */
  private static Constraints key(TaskGroup group) {
    return group.constraints.seeing(
        group.constraints.directories().stream()
            .map(directory -> new Directory(Bytes.EMPTY, directory.identity().mountOnly()))
            .toList());
  }

  /** Something has happened to a strand or its job. */
  void review(TaskGroup group) {
    offer(group);
    queues.advance(group).forEach(this::offer);
  }

  private void offer(TaskGroup group) {
    Constraints key = key(group);
    if (mayBePlaced(group)) {
      windows.computeIfAbsent(key, unused -> new Window()).ready.add(group);
      changed.add(key);
    } else if (windows.containsKey(key) && windows.get(key).ready.remove(group)) {
      changed.add(key);
    }
  }

  private boolean mayBePlaced(TaskGroup group) {
    return group.isReady() && queues.ahead(group) == null;
  }

  /** Returns a task to be placed, if any. {@link #leftPlacement} must follow. */
  @Nullable Task next() {
    while (!changed.isEmpty() || (placing < 2 * MANY_TASKS && !waitingForRoom.isEmpty())) {
      Set<Constraints> source =
          placing < 2 * MANY_TASKS && !waitingForRoom.isEmpty() ? waitingForRoom : changed;
      Constraints key = source.iterator().next();
      source.remove(key);
      Task task = next(key);
      if (task != null) {
        changed.add(key);
        return task;
      }
    }
    return null;
  }

  private @Nullable Task next(Constraints key) {
    Window window = windows.get(key);
    if (window == null) {
      return null;
    }
    while (!window.ready.isEmpty() && !mayBePlaced(window.ready.first())) {
      window.ready.pollFirst();
    }
    if (!window.ready.isEmpty() && !hasMemoryFor(window.ready.first())) {
      waitingForMemory.add(key);
      return null;
    }
    if (!window.ready.isEmpty()
        && window.used < WINDOW
        && placing < (window.used == 0 ? 2 * MANY_TASKS : MANY_TASKS)) {
      Task task = window.ready.first().activateNext();
      window.used += weight(task);
      placing++;
      return task;
    }
    if (window.used == 0 && window.ready.isEmpty()) {
      windows.remove(key);
    } else if (window.used == 0) {
      waitingForRoom.add(key);
    }
    return null;
  }

  /** The task has been sent to a host, or will not be for now. */
  void leftPlacement(Task task) {
    Constraints key = key(task.group);
    requireNonNull(windows.get(key)).used -= weight(task);
    placing--;
    changed.add(key);
  }

  private static int weight(Task task) {
    // Two gangs of one kind would choose the same hosts, and each hold some idle.
    return task.group.constraints.resources().ranks() > 0 ? WINDOW : 1;
  }
}
