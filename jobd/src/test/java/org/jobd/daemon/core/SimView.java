package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.FileAccess;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.text.Bytes;

/**
 * What one simulated attempt does in its view: it reads one of its caller's files, and replaces
 * another. A commit takes time between its check and its change, as the launcher's does.
 */
final class SimView {
  private static final int FILES = 3;

  private final SimAttempt attempt;
  private final Map<String, Integer> files;
  private final Random random;
  private final String input;
  private final String output;
  private int inputVersion;
  private int outputVersion;
  boolean committed;

  SimView(SimAttempt attempt) {
    this.attempt = attempt;
    this.files = attempt.job.origin.fileVersions;
    this.random = attempt.job.origin.simulation.random;
    this.input = anyInput(random);
    this.output = "/out" + random.nextInt(FILES);
  }

  static String anyInput(Random random) {
    return "/in" + random.nextInt(FILES);
  }

  private int version(String path) {
    return files.getOrDefault(path, 0);
  }

  void start() {
    inputVersion = version(input);
    outputVersion = version(output);
    if (random.nextInt(10) == 0) {
      attempt.link.toSubmitter(
          () -> leave(random.nextBoolean() ? ViewExit.Cause.STDIN : ViewExit.Cause.VIEW_ERROR));
    }
  }

  Event exited(Result result) {
    boolean commits =
        result.status() == 0
            || (result.ending() == Result.Ending.EXITED
                && ((FileAccess.View) attempt.access).options().commitFailure());
    return commits
        ? new Event.ViewDone(result, Bytes.list(output), 0)
        : new Event.Exited(result, false, Optional.empty());
  }

  void commit() {
    boolean unchanged = version(input) == inputVersion && version(output) == outputVersion;
    attempt.job.later(
        1000L * random.nextInt(400),
        () -> {
          if (attempt.job.outcome != null) {
            return; // The launcher has been killed.
          } else if (!unchanged) {
            leave(ViewExit.Cause.STALE);
            return;
          }
          assertThat(version(output)).as("no commit undoes another").isEqualTo(outputVersion);
          files.put(output, outputVersion + 1);
          committed = true;
          attempt.job.hasEffects(attempt.task, attempt);
          attempt.report(new Event.Committed());
        });
  }

  private void leave(ViewExit.Cause cause) {
    attempt.report(new Event.LeftView(new ViewExit(cause)));
  }
}
