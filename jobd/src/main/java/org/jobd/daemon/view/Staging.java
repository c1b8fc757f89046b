package org.jobd.daemon.view;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import org.jobd.daemon.view.tree.ChangeSet;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.jsh.job.ViewExit;

/**
 * Sends a job's new files to its launcher, which keeps them under temporary names until the commit.
 */
final class Staging {
  private final CallerClient caller;
  private final Queue<ChangeSet.StagedFile> files;
  private final Runnable sent;
  private long offset;

  /** The callback runs when the last piece has left. The commit reports any error that follows. */
  Staging(CallerClient caller, List<ChangeSet.StagedFile> files, Runnable sent) {
    this.caller = caller;
    this.files = new ArrayDeque<>(files);
    this.sent = sent;
  }

  void sendPieces() throws IOException {
    while (!files.isEmpty() && caller.hasRoom()) {
      ChangeSet.StagedFile file = files.element();
      ByteBuffer piece =
          ByteBuffer.allocate(
              (int) Math.min(CallerClient.PIECE_BYTES, file.content().size() - offset));
      file.content().read(offset, piece);
      caller.stage(
          file,
          offset == 0,
          piece.flip(),
          error -> {
            if (error.isPresent()) {
              throw new ViewExitException(
                  ViewExit.Cause.COMMIT_ERROR,
                  file.directory() + ": " + error.get().toLowerCase(Locale.ROOT));
            }
          });
      offset += piece.limit();
      if (offset == file.content().size()) {
        files.remove();
        offset = 0;
      }
    }
    if (files.isEmpty()) {
      sent.run();
    } else {
      caller.afterNextAnswer(this::sendPieces);
    }
  }
}
