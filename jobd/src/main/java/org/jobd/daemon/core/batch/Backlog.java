package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.text.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The queue of detached tasks that have yet to enter placement. It lets them in oldest first and
 * only a few at a time, so a million tasks cost no more to place than a few dozen.
 */
final class Backlog {
  /** A window's limit of tasks in placement: enough to fill any host in a round trip or two. */
  private static final int WINDOW_SIZE = 32;

  /**
   * With this many tasks in placement, only a window that has none there may add a task; with twice
   * as many, no window may. That leaves room at every host for the tickets of attached jobs.
   */
  private static final int MANY_TASKS = 1000;

  /** Bounds the commands and scripts that are in memory on their way to hosts. */
  private static final long MAX_STARTING_BYTES = 24 << 20;

  /** Task groups that the same hosts could take, and how many of their tasks are in placement. */
  private static final class Window {
    final TreeSet<TaskGroup> ready = new TreeSet<>(TaskGroup.ORDER);
    int used;
  }

  final NamedQueues queues = new NamedQueues();
  private final Map<Constraints, Window> windows = new HashMap<>();
  private final Set<Constraints> changed = new LinkedHashSet<>();
  private final Set<Constraints> waitingForRoom = new LinkedHashSet<>();

  /** The windows whose next command is too large to load until other starts have been sent. */
  private final Set<Constraints> waitingForMemory = new LinkedHashSet<>();

  private int tasksInPlacement;
  private long startingBytes;

  /** Reserves memory for a task's command on its way to a host. Returns false if none is left. */
  boolean beginStart(Task task) {
    boolean fits = hasMemoryFor(task.group);
    startingBytes += fits ? task.job().spec.commandBytes() : 0;
    return fits;
  }

  void endStart(Task task) {
    startingBytes -= task.job().spec.commandBytes();
    changed.addAll(waitingForMemory);
    waitingForMemory.clear();
  }

  /** Each command must leave its own size free, so that large ones cannot shut out small ones. */
  private boolean hasMemoryFor(TaskGroup group) {
    return startingBytes + 2L * group.job.spec.commandBytes() <= MAX_STARTING_BYTES;
  }

  /**
   * Returns the key of a group's window. Directories are reduced to their mounts, since the same
   * hosts usually see a whole mount.
   */
  private static Constraints key(TaskGroup group) {
    Constraints constraints = group.constraints;
    return constraints
        .withDirectories(
            constraints.directories().stream()
                .map(directory -> new Directory(Bytes.EMPTY, directory.identity().mountOnly()))
                .toList())
        .submittedBy(constraints.user(), constraints.origin().map(JobOrigin::mountsOnly));
  }

  /** Works out again whether a group may be placed, after a change to the group or its job. */
  void review(TaskGroup group) {
    updateWindow(group);
    queues.advance(group).forEach(this::updateWindow);
  }

  private void updateWindow(TaskGroup group) {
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
    while (!changed.isEmpty() || (tasksInPlacement < 2 * MANY_TASKS && !waitingForRoom.isEmpty())) {
      Set<Constraints> source =
          tasksInPlacement < 2 * MANY_TASKS && !waitingForRoom.isEmpty() ? waitingForRoom : changed;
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
        && window.used < WINDOW_SIZE
        && tasksInPlacement < (window.used == 0 ? 2 * MANY_TASKS : MANY_TASKS)) {
      Task task = window.ready.first().activateNext();
      window.used += weight(task);
      tasksInPlacement++;
      return task;
    }
    if (window.used == 0 && window.ready.isEmpty()) {
      windows.remove(key);
    } else if (window.used == 0) {
      waitingForRoom.add(key);
    }
    return null;
  }

  /** The task has left placement: it has been sent to a host, or will not be for now. */
  void leftPlacement(Task task) {
    Constraints key = key(task.group);
    requireNonNull(windows.get(key)).used -= weight(task);
    tasksInPlacement--;
    changed.add(key);
  }

  private static int weight(Task task) {
    // Two gangs with equal constraints would choose the same hosts, and each hold some slots idle.
    return task.group.constraints.resources().ranks() > 0 ? WINDOW_SIZE : 1;
  }
}
