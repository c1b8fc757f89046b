package org.jobd.daemon.stream;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * Forwards a launcher's stdin to a job without consuming more than the job reads.
 *
 * <p>At first the launcher only peeks, and consumes a piece once the job has read all of it. That
 * is exact, but costs a round trip for each piece, so stdin is streamed once the job has read more
 * than 64 KiB. Stdin that cannot be peeked at is streamed from the start.
 */
final class StdinFeed {
  private static final int EXACT_BYTES = 64 << 10;
  private static final int MOST_KEPT = 1000;

  private final Consumer<ToLauncher> launcher;
  private final boolean peekable;
  private boolean peeking;
  private @Nullable JobPort job;
  private boolean asked;
  private boolean ended;
  private long sent;
  private long taken;

  /** Whether to keep the pieces after the job has begun to read, so that it can be run again. */
  private final boolean repeatable;

  /** All the pieces so far, to be replayed to another attempt; null once replay is impossible. */
  private @Nullable List<ByteBuffer> kept = new ArrayList<>();

  StdinFeed(Invocation.FileKind kind, boolean repeatable, Consumer<ToLauncher> launcher) {
    this.repeatable = repeatable;
    this.launcher = launcher;
    this.peekable =
        kind == Invocation.FileKind.REGULAR
            || kind == Invocation.FileKind.PIPE
            || kind == Invocation.FileKind.SOCKET;
    this.peeking = peekable;
  }

  void attach(JobPort started) {
    job = started;
    taken = 0;
    for (ByteBuffer piece : requireNonNull(kept)) {
      started.send(new ToJob.Input(!peeking, piece));
    }
    ask();
  }

  boolean canRepeat() {
    return kept != null;
  }

  /** Called when an attempt is over. Another attempt may follow. */
  void detach() {
    job = null;
  }

  void arrived(ByteBuffer piece) {
    if (!asked) {
      throw new MalformedFrameException("stdin was sent unasked");
    }
    asked = false;
    sent += piece.remaining();
    ended = !piece.hasRemaining();
    if (kept != null) {
      kept.add(piece);
    }
    if (job != null) {
      job.send(new ToJob.Input(!peeking, piece));
      ask();
    }
  }

  void taken(long totalBytes) {
    taken = totalBytes;
    kept =
        repeatable && kept != null && kept.size() < MOST_KEPT && taken <= ToJob.Input.WINDOW_BYTES
            ? kept
            : null;
    if (peeking && taken == sent) {
      launcher.accept(new ToLauncher.SeekInput(taken));
      peeking = taken <= EXACT_BYTES;
    }
    ask();
  }

  void finish(long readBytes) {
    if (peekable && sent > 0) {
      launcher.accept(new ToLauncher.SeekInput(readBytes));
    }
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
