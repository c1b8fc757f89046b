package org.jobd.daemon.stream;

import java.nio.ByteBuffer;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.wire.FromJob;

/** The streams of a job with a single task. Input and output pass through unchanged. */
public final class DirectStreams implements JobStreams {
  private final Launcher launcher;
  private final MemoryBudget budget;
  private final StdinFeed stdin;
  private final boolean takesInput;
  private final String messagePrefix;

  public DirectStreams(
      Launcher launcher, Request request, MemoryBudget budget, String messagePrefix) {
    this.messagePrefix = messagePrefix;
    Launch.StreamKind input = request.launch().streams().stdin();
    this.launcher = launcher;
    this.budget = budget;
    this.takesInput = input == Launch.StreamKind.TERMINAL || input == Launch.StreamKind.PIPE;
    this.stdin =
        new StdinFeed(
            input == Launch.StreamKind.TERMINAL
                ? Invocation.FileKind.TERMINAL
                : launcher.invocation().stdio().stdin(),
            request.transferSpec() instanceof TransferSpec.Files,
            launcher::order);
  }

  @Override
  public MemoryBudget outputBudget() {
    return budget;
  }

  @Override
  public void attach(String task, JobPort command) {
    if (takesInput) {
      stdin.attach(command);
    }
  }

  @Override
  public void attachPeeking(JobPort command) {
    if (takesInput) {
      stdin.attachPeeking(command);
    }
  }

  @Override
  public boolean isPeekEnough(long readBytes) {
    return stdin.isPeekEnough(readBytes);
  }

  @Override
  public void detach(String task) {
    stdin.detach();
  }

  @Override
  public void input(ByteBuffer piece) {
    stdin.arrived(piece);
  }

  @Override
  public void inputTaken(String task, long bytes) {
    stdin.taken(bytes);
  }

  @Override
  public boolean canRepeatInput() {
    return stdin.canRepeat();
  }

  @Override
  public void output(String task, FromJob.Output piece, Runnable delivered) {
    launcher.write(piece.fd(), piece.data(), delivered);
  }

  @Override
  public void seekInput(long readBytes) {
    stdin.seekTo(readBytes);
  }

  @Override
  public void printDiagnostic(String message) {
    launcher.printError(messagePrefix, message);
  }
}
