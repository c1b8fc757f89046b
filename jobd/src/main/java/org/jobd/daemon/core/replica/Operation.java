package org.jobd.daemon.core.replica;

import org.jobd.jsh.text.Bytes;

/** What a log entry holds, unless it changes the members. */
sealed interface Operation {
  /** A leader's first entry. Once it has been applied, so have those of all earlier leaders. */
  record NewTerm(int term) implements Operation {}

  /** Changes nothing, and only brings the log's next cut nearer. */
  record Filler() implements Operation {}

  /** A change to the queue, or a piece of one. */
  record Piece(boolean isFirst, boolean isLast, Bytes data) implements Operation {}
}
