package org.jobd.daemon.core.attached;

import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;

/** Why an attached task did not simply run on a host. {@link #text} words every reason. */
public sealed interface Reason {
  /** Placement has found no host. The explanation says what is wrong with each. */
  record NoHost(String explanation) implements Reason {}

  /** No host, not even this host, can take the task now, so it runs as its caller's child. */
  record NoHostNow() implements Reason {}

  record Unshared(String explanation) implements Reason {}

  record CannotEnter(Bytes directory, String host, String cause) implements Reason {}

  /** Too many starts have failed; this was the last host to refuse. */
  record CannotStart(String host, FromJob.NotStarted refusal) implements Reason {}

  record HostLost(String host, String cause) implements Reason {}

  record EndedByHost(String host) implements Reason {}

  record TooManyLosses(Reason last, int before) implements Reason {}

  /** The task's files or its input cannot be sent. */
  record NotShipped(String cause) implements Reason {}

  record MissingFile(String cause) implements Reason {}

  record CompilerChanged(String host) implements Reason {}

  record FailedThere() implements Reason {}

  record WarnedThere() implements Reason {}

  record OverMemory() implements Reason {}

  record FailedInView(String host) implements Reason {}

  record LeftView(ViewExit exit) implements Reason {}

  /** {@code user} is empty if the administrator of another host cancelled the job. */
  record Cancelled(String user) implements Reason {}

  record Interrupted(int signal) implements Reason {}

  record CallerKilled() implements Reason {}

  default String text() {
    if (this instanceof NoHost noHost) {
      return noHost.explanation;
    } else if (this instanceof NoHostNow) {
      return "no host can take it now";
    } else if (this instanceof Unshared unshared) {
      return unshared.explanation + "; work in a shared directory, or name one of theirs with -C";
    } else if (this instanceof CannotEnter enter) {
      return "cannot enter "
          + enter.directory
          + " on "
          + enter.host
          + ": "
          + enter.cause
          + "; name another directory with -C";
    } else if (this instanceof CannotStart start) {
      return switch (start.refusal.cause()) {
        case USER -> start.refusal.reason();
        case DIRECTORY -> "the directory keeps changing on " + start.host + "; check its mounts";
        default ->
            start.host
                + " cannot start the job: "
                + start.refusal.reason()
                + "; see jobd's log there";
      };
    } else if (this instanceof HostLost lost) {
      return "lost host " + lost.host + " while it ran this job (" + lost.cause + ")";
    } else if (this instanceof EndedByHost ended) {
      return "host "
          + ended.host
          + " ended this job, because its jobd stopped or lost touch with it or with this host";
    } else if (this instanceof TooManyLosses losses) {
      return losses.last.text()
          + ", as were "
          + losses.before
          + " hosts before; see `jobctl hosts`";
    } else if (this instanceof NotShipped notShipped) {
      return notShipped.cause;
    } else if (this instanceof MissingFile missing) {
      return missing.cause + ", so nothing was brought back; check --get";
    } else if (this instanceof CompilerChanged changed) {
      return "the compiler has changed on " + changed.host;
    } else if (this instanceof FailedThere) {
      return "it failed there, and was compiled again";
    } else if (this instanceof FailedInView failed) {
      return "it failed on " + failed.host + ", and was run again";
    } else if (this instanceof LeftView left) {
      return "it cannot run in a view: " + left.exit.text();
    } else if (this instanceof OverMemory) {
      return "it used more memory than its --mem";
    } else if (this instanceof WarnedThere) {
      return "it gave warnings there, and was compiled again";
    } else if (this instanceof Cancelled cancelled) {
      return "cancelled by " + (cancelled.user.isEmpty() ? "an administrator" : cancelled.user);
    }
    return this instanceof Interrupted ? "its jsh was interrupted" : "its jsh was killed";
  }
}
