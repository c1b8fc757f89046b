package org.jobd.daemon.core.attached;

import java.util.List;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;

/** An action that an attached task's state machine asks to have carried out. */
public sealed interface Order {
  /**
   * Ask placement for a host. {@link AttachedJob} itself carries out this order, {@link Requeue}
   * and {@link Dequeue}.
   */
  record Enqueue(Constraints constraints) implements Order {}

  /** Ask for another grant, from the same place in the queue. */
  record Requeue(Constraints constraints, FromJob.NotStarted refusal) implements Order {}

  record Dequeue() implements Order {}

  /**
   * Wait until no other job is committing to these paths. {@link AttachedJob} carries this order
   * out too, and the next.
   */
  record LockPaths(List<Bytes> paths) implements Order {}

  record UnlockPaths() implements Order {}

  /** Have the caller check what the attempt read in its view, and then make its changes. */
  record Commit() implements Order {}

  /** Add directories and compilers to the constraints. {@link Event.Prepared} must follow. */
  record Prepare(Constraints constraints) implements Order {}

  /** Have the caller find a file's size. {@link AttachedJob#inputMeasured} may follow. */
  record MeasureInput(Bytes path) implements Order {}

  /** Have the caller write an empty file, with which a directory is proved to be shared. */
  record PlaceToken(Directory directory, String name) implements Order {}

  record RemoveToken() implements Order {}

  /**
   * Send the command to a host. For a shipped attempt, send the files too; its command then waits
   * for {@link Run}.
   */
  record Start(Grant grant, FileAccess access) implements Order {}

  /** Let the command run, and give it the caller's stdin. */
  record Run() implements Order {}

  record Signal(int number) implements Order {}

  /** Kill the attempt. {@link Event.Exited} follows once it is dead. */
  record Kill() implements Order {}

  /** Forget the attempt and all that it has sent, and kill it if it still runs. */
  record Discard() implements Order {}

  /**
   * Give the caller what the attempt has sent: its output in any case, and its files if they are to
   * be kept.
   */
  record Deliver(Result result, boolean keepFiles) implements Order {}

  /** The compiler on the named host has changed since it was compared with ours. */
  record DistrustCompiler(String host) implements Order {}

  /** The task is to run as its caller's child. */
  record StayHere(Reason why) implements Order {}

  /** {@link Event.CpuFree} must follow, unless {@link ReleaseCpu} comes first. */
  record AwaitCpu() implements Order {}

  record ReleaseCpu() implements Order {}

  /** Have the caller start the command as its child. */
  record SpawnHere() implements Order {}

  /** Print a line for the caller. */
  record Tell(String message) implements Order {}

  /** The task has ended, and gives no more orders. */
  record End(Outcome outcome) implements Order {}
}
