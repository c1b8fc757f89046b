package org.jobd.daemon.core.attached;

import java.util.Optional;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;

/** How an attached task has ended. */
public sealed interface Outcome {
  /** The command ran to its end on a host. */
  record Exited(Result result) implements Outcome {}

  /** The command ran to its end as the caller's child. */
  record ExitedHere(Result result, Reason why) implements Outcome {}

  /** The task has had no effect, and will have none. */
  record Failed(Reason reason) implements Outcome {}

  /** The command may have run in part, and is dead. */
  record Lost(Reason reason) implements Outcome {}

  /** The task was ended early, by its caller or by {@code jobctl cancel}. */
  record Stopped(Reason reason) implements Outcome {}

  /** The command is to run in place and not as a job: the caller is to exec this program. */
  record InPlace(Program program) implements Outcome {}

  /** Returns how the command ended, if that is known. */
  default Optional<Result> ran() {
    return this instanceof Exited exited
        ? Optional.of(exited.result)
        : this instanceof ExitedHere here ? Optional.of(here.result) : Optional.empty();
  }

  /** Returns why the task did not simply run on a host. */
  default Optional<Reason> cause() {
    if (this instanceof Exited exited && exited.result.ending() == Result.Ending.OUT_OF_MEMORY) {
      return Optional.of(new Reason.OverMemory());
    } else if (this instanceof Failed failed) {
      return Optional.of(failed.reason);
    } else if (this instanceof Lost lost) {
      return Optional.of(lost.reason);
    } else if (this instanceof Stopped stopped) {
      return Optional.of(stopped.reason);
    }
    return this instanceof ExitedHere here ? Optional.of(here.why) : Optional.empty();
  }

  default int status() {
    Reason reason = this instanceof Stopped stopped ? stopped.reason : null;
    if (reason instanceof Reason.Interrupted interrupted) {
      return ExitStatus.ofSignal(interrupted.signal());
    }
    return reason instanceof Reason.CallerKilled
        ? ExitStatus.ofSignal(Signals.KILL)
        : ran().map(Result::status).orElse(ExitStatus.LOST);
  }
}
