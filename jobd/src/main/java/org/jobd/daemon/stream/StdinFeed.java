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
  private static final int MAX_PEEKED_BYTES = 64 << 10;
  private static final int MAX_REPLAY_PIECES = 1000;

  private final Consumer<ToLauncher> launcher;
  private final boolean peekable;
  private boolean peeking;
  private boolean peeksOnly;
  private @Nullable JobPort job;
  private boolean readPending;
  private boolean atEof;
  private long sentBytes;
  private long taken;

  /** Whether to keep the pieces after the job has begun to read, so that it can be run again. */
  private final boolean repeatable;

  /** All the pieces so far, to be replayed to another attempt; null once replay is impossible. */
  private @Nullable List<ByteBuffer> replayPieces = new ArrayList<>();

  StdinFeed(Invocation.FileKind kind, boolean repeatable, Consumer<ToLauncher> launcher) {
    this.repeatable = repeatable;
    this.launcher = launcher;
    this.peekable =
        kind == Invocation.FileKind.REGULAR
            || kind == Invocation.FileKind.PIPE
            || kind == Invocation.FileKind.SOCKET;
    this.peeking = peekable;
  }

  /**
   * Attaches a job that may be run again as the launcher's child, so nothing may be consumed. If
   * stdin cannot be peeked at, the job is sent one byte, which only serves to show whether it
   * reads.
   */
  void attachPeeking(JobPort started) {
    peeksOnly = true;
    if (peeking) {
      replayTo(started);
    } else {
      started.send(new ToJob.Input(false, ByteBuffer.allocate(1)));
    }
  }

  /** Returns whether a job that was only shown stdin would have seen the same at its caller's. */
  boolean isPeekEnough(long readBytes) {
    return readBytes == 0 || (peeking && readBytes < MAX_PEEKED_BYTES && hasRoomToReplay());
  }

  private boolean hasRoomToReplay() {
    return replayPieces != null && replayPieces.size() < MAX_REPLAY_PIECES;
  }

  void attach(JobPort started) {
    peeksOnly = false;
    replayTo(started);
  }

  private void replayTo(JobPort started) {
    job = started;
    taken = 0;
    for (ByteBuffer piece : requireNonNull(replayPieces)) {
      started.send(new ToJob.Input(!peeking, piece));
    }
    requestPiece();
  }

  boolean canRepeat() {
    return replayPieces != null;
  }

  /** Called when an attempt is over. Another attempt may follow. */
  void detach() {
    job = null;
  }

  void arrived(ByteBuffer piece) {
    if (!readPending) {
      throw new MalformedFrameException("stdin was sent unasked");
    }
    readPending = false;
    sentBytes += piece.remaining();
    atEof = !piece.hasRemaining();
    if (replayPieces != null) {
      replayPieces.add(piece);
    }
    if (job != null) {
      job.send(new ToJob.Input(!peeking, piece));
      requestPiece();
    }
  }

  void taken(long totalBytes) {
    taken = totalBytes;
    replayPieces =
        (repeatable || peeksOnly) && hasRoomToReplay() && taken <= ToJob.Input.WINDOW_BYTES
            ? replayPieces
            : null;
    // To seek would cancel a peek that an earlier attempt has left pending.
    if (peeking && !peeksOnly && !readPending && taken == sentBytes) {
      launcher.accept(new ToLauncher.SeekInput(taken));
      peeking = taken <= MAX_PEEKED_BYTES;
    }
    requestPiece();
  }

  void seekTo(long readBytes) {
    if (peekable && sentBytes > 0) {
      launcher.accept(new ToLauncher.SeekInput(readBytes));
    }
  }

  private void requestPiece() {
    boolean oneAtATime = peeking || taken == 0;
    boolean hasRoom =
        oneAtATime
            ? sentBytes == taken
            : sentBytes - taken + Limits.CHUNK_BYTES <= ToJob.Input.WINDOW_BYTES;
    if (hasRoom && !readPending && !atEof) {
      readPending = true;
      launcher.accept(new ToLauncher.Read(peeking, peeking ? sentBytes : 0));
    }
  }
}
