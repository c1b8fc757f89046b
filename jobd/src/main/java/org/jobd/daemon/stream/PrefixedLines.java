package org.jobd.daemon.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jobd.daemon.io.MemoryBudget;
import org.jspecify.annotations.Nullable;

/**
 * Merges many tasks' output into one stream of whole lines, each with its task's prefix.
 *
 * <p>A line is held until it is complete. If the memory budget has no room for a line, its source
 * gets exclusive use of the stream instead, and the other sources wait, limited by their output
 * windows, until that line ends. This can deadlock if that task is waiting for the others, so the
 * last resort is to {@link #startSplitting split} such lines.
 */
final class PrefixedLines {
  /** A line is held in pieces of about this size. The last piece is not charged to the budget. */
  private static final int HELD_PIECE_BYTES = 16 << 10;

  /** A piece with null data marks the end of its source. */
  @SuppressWarnings("ArrayRecordComponent") // pieces are never compared
  private record Piece(Source source, byte @Nullable [] data, Runnable written) {}

  /** One task's stream. */
  final class Source {
    private final byte[] prefix;
    private final List<byte[]> heldPieces = new ArrayList<>();
    private final ByteArrayOutputStream held = new ByteArrayOutputStream(0);

    private Source(String prefix) {
      this.prefix = prefix.getBytes(UTF_8);
    }

    /** The callback runs once the data has been written, or is held in an incomplete line. */
    void add(byte[] data, Runnable written) {
      enqueue(new Piece(this, data, written));
    }

    /** Writes the source's last line if it is incomplete, with a newline if it has a prefix. */
    void end() {
      enqueue(new Piece(this, null, () -> {}));
    }

    /** Holds part of an incomplete line. Returns false if the budget has no room for it. */
    private boolean hold(byte[] data, int start, int end) {
      held.write(data, start, end - start);
      if (held.size() > HELD_PIECE_BYTES && budget.tryTake(held.size())) {
        takenBytes += held.size();
        heldPieces.add(held.toByteArray());
        held.reset();
      }
      return held.size() <= HELD_PIECE_BYTES;
    }

    private boolean isMidLine() {
      return exclusiveSource == this || held.size() > 0 || !heldPieces.isEmpty();
    }

    private void writeHeld(ByteArrayOutputStream out) {
      out.writeBytes(prefix);
      for (byte[] piece : heldPieces) {
        flush(out, () -> {});
        emit(piece, () -> giveBack(piece.length));
      }
      heldPieces.clear();
      out.writeBytes(held.toByteArray());
      held.reset();
    }
  }

  private final BiConsumer<ByteBuffer, Runnable> sink;
  private final Consumer<Runnable> defer;
  private final MemoryBudget budget;
  private final Queue<Piece> waiting = new ArrayDeque<>();

  /** The source whose incomplete line is being written directly, while the others wait. */
  private @Nullable Source exclusiveSource;

  private long takenBytes;
  private int pendingWrites;
  private boolean progressed;
  private boolean splitting;

  /** {@code defer} must run its callback on a later turn of the loop, as {@code sink} does. */
  PrefixedLines(
      BiConsumer<ByteBuffer, Runnable> sink, Consumer<Runnable> defer, MemoryBudget budget) {
    this.sink = sink;
    this.defer = defer;
    this.budget = budget;
  }

  Source source(String prefix) {
    return new Source(prefix);
  }

  /** Returns whether sources have waited since the previous call for a line that has not grown. */
  boolean checkStalled() {
    boolean stalled = !waiting.isEmpty() && pendingWrites == 0 && !progressed;
    progressed = waiting.isEmpty();
    return stalled;
  }

  /** From here on, a line that the budget has no room for is broken into several lines. */
  void startSplitting() {
    splitting = true;
    if (exclusiveSource != null) {
      exclusiveSource.end();
    }
  }

  void close() {
    giveBack(takenBytes);
  }

  private void giveBack(long bytes) {
    long due = Math.min(bytes, takenBytes);
    takenBytes -= due;
    budget.giveBack(due);
  }

  private void enqueue(Piece piece) {
    if (exclusiveSource != null && exclusiveSource != piece.source) {
      waiting.add(piece);
      return;
    }
    write(piece);
    // Each round writes at least the first piece, and keeps each source's pieces in order.
    while (exclusiveSource == null && !waiting.isEmpty()) {
      List<Piece> round = List.copyOf(waiting);
      waiting.clear();
      Set<Source> skipped = new HashSet<>();
      for (Piece next : round) {
        if (exclusiveSource == next.source
            || (exclusiveSource == null && !skipped.contains(next.source))) {
          write(next);
        } else {
          skipped.add(next.source);
          waiting.add(next);
        }
      }
    }
  }

  private void write(Piece piece) {
    Source source = piece.source;
    byte[] data =
        piece.data != null ? piece.data : source.isMidLine() ? new byte[] {'\n'} : new byte[0];
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    if (piece.data == null && source.prefix.length == 0) {
      source.writeHeld(out);
      exclusiveSource = null;
      flush(out, piece.written);
      return;
    }
    for (int start = 0, end; start < data.length; start = end) {
      for (end = start; end < data.length && data[end] != '\n'; ) {
        end++;
      }
      boolean endsLine = end < data.length;
      end += endsLine ? 1 : 0;
      if (exclusiveSource == source || endsLine) {
        if (exclusiveSource != source) {
          source.writeHeld(out);
        }
        out.write(data, start, end - start);
        exclusiveSource = endsLine ? null : source;
      } else if (!source.hold(data, start, end)) {
        source.writeHeld(out);
        if (splitting) {
          out.write('\n');
        } else {
          exclusiveSource = source;
        }
      }
    }
    flush(out, piece.written);
  }

  private void flush(ByteArrayOutputStream out, Runnable written) {
    if (out.size() == 0) {
      defer.accept(written);
    } else {
      emit(out.toByteArray(), written);
    }
    out.reset();
  }

  private void emit(byte[] bytes, Runnable written) {
    pendingWrites++;
    sink.accept(
        ByteBuffer.wrap(bytes),
        () -> {
          pendingWrites--;
          progressed = true;
          written.run();
        });
  }
}
