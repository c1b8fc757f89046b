package org.jobd.daemon.core.attached;

import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;

/** An input to an attached task's state machine. It is ignored unless it fits the state. */
public sealed interface Event {
  // From the caller's side.

  /**
   * Answers {@link Order.Prepare}.
   *
   * @param whyNotShipped what keeps a compile from hosts that do not see its directory
   */
  record Prepared(Constraints constraints, Optional<String> whyNotShipped) implements Event {}

  /** The caller has caught a signal. */
  record Signalled(int number) implements Event {}

  record Cancelled(Reason.Cancelled reason) implements Event {}

  /** The caller has ended, and will see nothing more. */
  record CallerGone() implements Event {}

  /** Answers {@link Order.AwaitCpu}. */
  record CpuFree() implements Event {}

  /** Answers {@link Order.SpawnHere}. */
  record ChildEnded(Result result) implements Event {}

  // From placement.

  record Granted(Grant grant) implements Event {}

  /** No host will take the task. */
  record Refused(String explanation) implements Event {}

  /**
   * No host that could take the task sees its directories. {@code workingDirectory} is false if
   * some host sees the working directory, and lacks only others.
   */
  record Unshared(String explanation, boolean workingDirectory) implements Event {}

  record HostLost(String cause) implements Event {}

  // From an attempt on a host.

  /** The files of a shipped attempt have all been sent. */
  record Uploaded() implements Event {}

  record UploadFailed(String cause) implements Event {}

  record NotStarted(FromJob.NotStarted refusal) implements Event {}

  /** The caller has seen a shipped attempt's output, or cannot give it the same stdin again. */
  record EffectsShown() implements Event {}

  /** A shipped attempt has succeeded, and the first of its files is arriving. */
  record DownloadBegan() implements Event {}

  /** The attempt cannot go on in its view, or its changes could not be committed. */
  record LeftView(ViewExit exit) implements Event {}

  /**
   * The attempt in a view has ended, and its changes are ready to be committed.
   *
   * @param changedPaths the paths that a commit would change
   * @param movedBytes the size of the files that it wrote, and of its named inputs that it fetched
   */
  record ViewDone(Result result, List<Bytes> changedPaths, long movedBytes) implements Event {}

  /** Answers {@link Order.LockPaths}. */
  record PathsLocked() implements Event {}

  /** Answers {@link Order.Commit}, unless {@link LeftView} does. */
  record Committed() implements Event {}

  /**
   * The attempt is over, and all that it had to send has arrived.
   *
   * @param printed whether a shipped attempt wrote to stdout or stderr
   * @param missingFile which of a shipped attempt's files did not come back whole, and why
   */
  record Exited(Result result, boolean printed, Optional<String> missingFile) implements Event {}
}
