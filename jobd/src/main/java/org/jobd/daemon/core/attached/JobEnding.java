package org.jobd.daemon.core.attached;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.ToLauncher;

/**
 * How an attached job ends once all its tasks have ended, both for its caller and in history.
 *
 * @param message a line for the caller's stderr
 * @param lastOrder how the caller is to end
 * @param usage the CPU time of all the tasks, and the peak memory of the largest
 */
public record JobEnding(
    JobStatus.State state,
    int status,
    Optional<Reason> reason,
    Optional<String> message,
    ToLauncher lastOrder,
    Result usage) {

  /**
   * Returns the ending of a job with one task. {@code signal} is the last signal that would have
   * ended the caller.
   */
  static JobEnding ofOne(
      String id, Outcome outcome, JobKind kind, boolean hasTarget, OptionalInt signal) {
    Result usage = outcome.ran().orElse(Result.ABANDONED);
    Reason reason = outcome.cause().orElse(null);
    int status = outcome.status();
    ToLauncher last = new ToLauncher.Exit(status);
    String message = null;
    if (outcome instanceof Outcome.InPlace inPlace) {
      last = new ToLauncher.Exec(inPlace.program(), Bytes.EMPTY, false);
    } else if (signal.isPresent()
        && (reason instanceof Reason.Interrupted || (hasTarget && outcome.ran().isPresent()))) {
      // An interrupted recipe fails whatever its status, since make may have deleted its target.
      status = ExitStatus.ofSignal(signal.getAsInt());
      last = new ToLauncher.Die(signal.getAsInt());
    } else if (usage.ending() == Result.Ending.SIGNALLED) {
      last = new ToLauncher.Die(usage.code());
    } else if (usage.ending() == Result.Ending.OUT_OF_MEMORY) {
      message = "job " + id + " was killed: " + requireNonNull(reason).text();
    } else if (outcome instanceof Outcome.Failed failed) {
      message = failed.reason().text();
    } else if (outcome instanceof Outcome.Lost || reason instanceof Reason.Cancelled) {
      String text = requireNonNull(reason).text();
      message =
          outcome instanceof Outcome.Lost
              ? text + "; its effects may be partial, so check them and run it again"
              : "job " + id + " was " + text;
      last = kind == JobKind.UNDER_MAKE ? new ToLauncher.Die(Signals.HUP) : last;
    }
    return new JobEnding(
        JobStatus.State.of(status, outcome instanceof Outcome.Stopped),
        status,
        outcome.cause(),
        Optional.ofNullable(message),
        last,
        usage);
  }

  /** Returns the ending of a task set, whose caller already knows of each failed task. */
  static JobEnding ofAll(
      List<Outcome> outcomes,
      Optional<Reason> cancellation,
      Optional<String> message,
      OptionalInt signal) {
    List<Result> results = outcomes.stream().flatMap(outcome -> outcome.ran().stream()).toList();
    int worst = outcomes.stream().mapToInt(Outcome::status).reduce(0, ExitStatus::worst);
    JobStatus.State state = JobStatus.State.of(worst, cancellation.isPresent());
    int status = state.displayedStatus(worst);
    boolean interrupted = signal.isPresent() && status == ExitStatus.ofSignal(signal.getAsInt());
    return new JobEnding(
        state,
        status,
        cancellation,
        message,
        interrupted ? new ToLauncher.Die(signal.getAsInt()) : new ToLauncher.Exit(status),
        new Result(
            Result.Ending.EXITED,
            0,
            0,
            0,
            results.stream().mapToLong(Result::cpuMicros).sum(),
            results.stream().mapToLong(Result::peakMemoryBytes).max().orElse(0)));
  }
}
