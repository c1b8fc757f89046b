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
 * Merges many hosts' output into one stream of whole lines, each prefixed with its host.
 *
 * <p>A line is held until it is complete. If the memory budget has no room for a line, its source
 * gets exclusive use of the stream instead, and the other sources wait, limited by their output
 * windows, until that line ends. This can deadlock if that host is waiting for the others, so the
 * last resort is to {@link #startSplitting split} such lines.
 */
final class PrefixedLines {
  /** A line is held in pieces of about this size. The last piece is not charged to the budget. */
  private static final int HELD_BYTES = 16 << 10;

  /** A piece with null data marks the end of its source. */
  @SuppressWarnings("ArrayRecordComponent") // pieces are never compared
  private record Piece(Source source, byte @Nullable [] data, Runnable written) {}

  /** One host's stream. */
  final class Source {
    private final byte[] prefix;
    private final List<byte[]> heldPieces = new ArrayList<>();
    private final ByteArrayOutputStream held = new ByteArrayOutputStream(0);

    private Source(String prefix) {
      this.prefix = prefix.getBytes(UTF_8);
    }

    /** The callback runs once the data has been written, or is held in an incomplete line. */
    void add(byte[] data, Runnable written) {
      take(new Piece(this, data, written));
    }

    /** Adds a newline if the source's last line is incomplete. */
    void end() {
      take(new Piece(this, null, () -> {}));
    }

    /** Holds part of an incomplete line. Returns false if the budget has no room for it. */
    private boolean hold(byte[] data, int start, int end) {
      held.write(data, start, end - start);
      if (held.size() > HELD_BYTES && budget.tryTake(held.size())) {
        takenBytes += held.size();
        heldPieces.add(held.toByteArray());
        held.reset();
      }
      return held.size() <= HELD_BYTES;
    }

    private boolean isInLine() {
      return floor == this || held.size() > 0 || !heldPieces.isEmpty();
    }

    private void release(ByteArrayOutputStream out) {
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
  private final Consumer<Runnable> later;
  private final MemoryBudget budget;
  private final Queue<Piece> waiting = new ArrayDeque<>();

  /** The source whose incomplete line is being written directly, while the others wait. */
  private @Nullable Source floor;

  private long takenBytes;
  private int unwritten;
  private boolean moved;
  private boolean splitting;

  /** {@code defer} must run its callback on a later turn of the loop, as {@code sink} does. */
  PrefixedLines(
      BiConsumer<ByteBuffer, Runnable> sink, Consumer<Runnable> later, MemoryBudget budget) {
    this.sink = sink;
    this.later = later;
    this.budget = budget;
  }

  Source source(String prefix) {
    return new Source(prefix);
  }

  /** Returns whether sources have waited since the previous call for a line that has not grown. */
  boolean stalled() {
    boolean stalled = !waiting.isEmpty() && unwritten == 0 && !moved;
    moved = waiting.isEmpty();
    return stalled;
  }

  /** From here on, a line that the budget has no room for is broken into several lines. */
  void split() {
    splitting = true;
    if (floor != null) {
      floor.end();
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

  private void take(Piece piece) {
    if (floor != null && floor != piece.source) {
      waiting.add(piece);
      return;
    }
    write(piece);
    // Each round writes at least the first piece, and keeps each source's pieces in order.
    while (floor == null && !waiting.isEmpty()) {
      List<Piece> round = List.copyOf(waiting);
      waiting.clear();
      Set<Source> passedOver = new HashSet<>();
      for (Piece next : round) {
        if (floor == next.source || (floor == null && !passedOver.contains(next.source))) {
          write(next);
        } else {
          passedOver.add(next.source);
          waiting.add(next);
        }
      }
    }
  }

  private void write(Piece piece) {
    Source source = piece.source;
    byte[] data =
        piece.data != null ? piece.data : source.isInLine() ? new byte[] {'\n'} : new byte[0];
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int start = 0, end; start < data.length; start = end) {
      for (end = start; end < data.length && data[end] != '\n'; ) {
        end++;
      }
      boolean whole = end < data.length;
      end += whole ? 1 : 0;
      if (floor == source || whole) {
        if (floor != source) {
          source.release(out);
        }
        out.write(data, start, end - start);
        floor = whole ? null : source;
      } else if (!source.hold(data, start, end)) {
        source.release(out);
        if (splitting) {
          out.write('\n');
        } else {
          floor = source;
        }
      }
    }
    flush(out, piece.written);
  }

  private void flush(ByteArrayOutputStream out, Runnable written) {
    if (out.size() == 0) {
      later.accept(written);
    } else {
      emit(out.toByteArray(), written);
    }
    out.reset();
  }

  private void emit(byte[] bytes, Runnable written) {
    unwritten++;
    sink.accept(
        ByteBuffer.wrap(bytes),
        () -> {
          unwritten--;
          moved = true;
          written.run();
        });
  }
}
