package org.jobd.daemon.view;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jobd.daemon.view.cache.ContentStore;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.daemon.view.tree.ViewNode;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.wire.Limits;

/**
 * Fetches one of the caller's files into the store, through one job's launcher, for all that wait.
 */
final class Download {
  /** Few enough that the job's lookups can still pass. */
  private static final int PIECES_AT_ONCE = 7;

  private final ViewSession session;
  private final ViewNode.Origin file;
  private final ContentStore.Writer writer;
  private final Runnable finished;
  private long requestedBytes;
  private long receivedBytes;

  /** The reads that are to be tried again once the download has ended, however it ends. */
  final List<Runnable> waiting = new ArrayList<>();

  Download(
      ViewSession session, ViewNode.Origin file, ContentStore.Writer writer, Runnable finished) {
    this.session = session;
    this.file = file;
    this.writer = writer;
    this.finished = finished;
  }

  boolean isThrough(ViewSession other) {
    return session == other;
  }

  void requestPieces() {
    long size = file.entry().size();
    while (requestedBytes < size
        && requestedBytes - receivedBytes < (long) PIECES_AT_ONCE * Limits.CHUNK_BYTES) {
      int bytes = (int) Math.min(Limits.CHUNK_BYTES, size - requestedBytes);
      session.caller.read(file, requestedBytes, bytes, piece -> received(piece, bytes));
      requestedBytes += bytes;
    }
  }

  private void received(byte[] piece, int expectedBytes) throws ViewExitException, IOException {
    if (piece.length != expectedBytes) {
      throw new ViewExitException(ViewExit.Cause.STALE, file.path());
    }
    writer.append(ByteBuffer.wrap(piece));
    receivedBytes += piece.length;
    if (receivedBytes == file.entry().size()) {
      writer.finish();
      finished.run();
    } else {
      requestPieces();
    }
  }

  void abort() throws IOException {
    writer.close();
  }
}
