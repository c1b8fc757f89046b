package org.jobd.daemon.local;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jobd.daemon.core.JobPort;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * Gives a job its caller's stdin without taking more of it than the job reads.
 *
 * <p>At first the launcher only peeks, and consumes a piece once the job has read all of it. That
 * is exact, but costs a round trip a piece, so a job that reads past 64 KiB is streamed to. So is
 * one whose stdin cannot be peeked at.
 */
final class StdinFeed {
  private static final int EXACT_BYTES = 64 << 10;

  private final Consumer<ToLauncher> launcher;
  private final boolean peekable;
  private boolean peeking;
  private @Nullable JobPort job;
  private boolean asked;
  private boolean ended;
  private long sent;
  private long taken;

  /** A first piece that cannot be read again, kept in case the job has to start elsewhere. */
  private @Nullable ByteBuffer unconfirmed;

  StdinFeed(Invocation.FileKind kind, Consumer<ToLauncher> launcher) {
    this.launcher = launcher;
    this.peekable =
        kind == Invocation.FileKind.REGULAR
            || kind == Invocation.FileKind.PIPE
            || kind == Invocation.FileKind.SOCKET;
    this.peeking = peekable;
  }

  void attach(JobPort started) {
    job = started;
    sent = 0;
    ended = false;
    if (unconfirmed != null) {
      forward(started, unconfirmed);
    } else {
      ask();
    }
  }

  /** The job did not start after all. */
  void detach() {
    job = null;
  }

  void arrived(ByteBuffer piece) {
    if (!asked) {
      throw new MalformedFrameException("stdin was sent unasked");
    }
    asked = false;
    if (!peeking && taken == 0) {
      unconfirmed = piece;
    }
    if (job != null) {
      forward(job, piece);
    }
  }

  void taken(long totalBytes) {
    taken = totalBytes;
    unconfirmed = null;
    if (peeking && taken == sent) {
      launcher.accept(new ToLauncher.Settle(taken));
      peeking = taken <= EXACT_BYTES;
    }
    ask();
  }

  void finish(long readBytes) {
    if (peekable && sent > 0) {
      launcher.accept(new ToLauncher.Settle(readBytes));
    }
  }

  private void forward(JobPort to, ByteBuffer piece) {
    to.send(new ToJob.Input(!peeking, piece));
    sent += piece.remaining();
    ended = !piece.hasRemaining();
    ask();
  }

  private void ask() {
    boolean oneAtATime = peeking || taken == 0;
    boolean room =
        oneAtATime ? sent == taken : sent - taken + Limits.CHUNK_BYTES <= ToJob.Input.WINDOW_BYTES;
    if (room && !asked && !ended) {
      asked = true;
      launcher.accept(new ToLauncher.Read(peeking));
    }
  }
}
