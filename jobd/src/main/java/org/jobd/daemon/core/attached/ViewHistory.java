package org.jobd.daemon.core.attached;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Result;

/** What earlier jobs have shown about views, so that later jobs waste less time in them. */
final class ViewHistory {
  private static final int MAX_COMMANDS = 4096;

  /** A script may be edited, so a command gets another chance after this long. */
  private static final long KEEP_MILLIS = 3_600_000;

  /** A job whose files take longer to move than it takes to run, at 100 Mbit/s, is not worth it. */
  private static final long BYTES_PER_CPU_MICRO = 12;

  private static final long NEGLIGIBLE_BYTES = 256 << 10;

  /** A command that has left its view, or with no exit one that has moved more than it computed. */
  private record Lesson(Optional<ViewExit> exit, long untilMillis) {}

  private final Clock clock;

  /** By a hash of the command. Two commands with one hash only cost each other time. */
  private final Map<Integer, Lesson> lessons = new LinkedHashMap<>();

  /** The hosts that have guessed wrong about a user's files, and have not checked them since. */
  private final Set<List<String>> stale = new HashSet<>();

  ViewHistory(Clock clock) {
    this.clock = clock;
  }

  void left(Request request, String host, ViewExit exit) {
    if (exit.cause() == ViewExit.Cause.STALE) {
      stale.add(List.of(host, request.constraints().user()));
    } else if (exit.cause().remedy() == ViewExit.Remedy.ALWAYS_RUN_HERE) {
      remember(request, Optional.of(exit));
    }
  }

  void done(Request request, Result result, long movedBytes) {
    if (movedBytes > NEGLIGIBLE_BYTES + BYTES_PER_CPU_MICRO * result.cpuMicros()) {
      remember(request, Optional.empty());
    }
  }

  /** Returns why the same command could not stay in a view last time. */
  Optional<ViewExit> lastExit(Request request) {
    return lesson(request).flatMap(Lesson::exit);
  }

  boolean movesMoreThanItComputes(Request request) {
    return lesson(request).filter(lesson -> lesson.exit.isEmpty()).isPresent();
  }

  /** Returns whether the host must check all that it has kept. */
  boolean needsRefresh(Request request, String host) {
    return !stale.isEmpty() && stale.contains(List.of(host, request.constraints().user()));
  }

  void refreshed(Request request, String host) {
    stale.remove(List.of(host, request.constraints().user()));
  }

  private Optional<Lesson> lesson(Request request) {
    return lessons.isEmpty()
        ? Optional.empty()
        : Optional.ofNullable(lessons.get(key(request)))
            .filter(lesson -> clock.millis() < lesson.untilMillis);
  }

  private void remember(Request request, Optional<ViewExit> exit) {
    if (lessons.size() == MAX_COMMANDS) {
      lessons.remove(lessons.keySet().iterator().next());
    }
    lessons.put(key(request), new Lesson(exit, clock.millis() + KEEP_MILLIS));
  }

  private static int key(Request request) {
    Launch launch = request.launch();
    return Objects.hash(
        request.constraints().user(), launch.location().directory(), launch.program().argv());
  }
}
