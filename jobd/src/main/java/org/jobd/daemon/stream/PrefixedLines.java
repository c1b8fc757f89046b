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
 * Joins many hosts' output into one stream of whole lines, each with its host in front.
 *
 * <p>A line is held until it ends. One that the budget has no room for takes the floor instead, and
 * the others wait, within their windows, until it has ended. Its host may be waiting for theirs, so
 * there has to be a last resort, which is to split such lines.
 */
final class PrefixedLines {
  /** A line is held in pieces of this size, of which the first is free. */
  private static final int HELD_BYTES = 16 << 10;

  /** With no data, it is the end of its source. */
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

    /** The callback runs once the piece takes no more room here. */
    void add(byte[] data, Runnable written) {
      take(new Piece(this, data, written));
    }

    /** Ends its last line, if that has no end. */
    void end() {
      take(new Piece(this, null, () -> {}));
    }

    /** Returns false if it now holds more than there is room for. */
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
  private @Nullable Source floor;
  private long takenBytes;
  private int unwritten;
  private boolean moved;
  private boolean splitting;

  /** The second runs a callback on a later turn, as the sink does. */
  PrefixedLines(
      BiConsumer<ByteBuffer, Runnable> sink, Consumer<Runnable> later, MemoryBudget budget) {
    this.sink = sink;
    this.later = later;
    this.budget = budget;
  }

  Source source(String prefix) {
    return new Source(prefix);
  }

  /** Returns whether hosts have waited, since the last call, for a line that has not grown. */
  boolean stalled() {
    boolean stalled = !waiting.isEmpty() && unwritten == 0 && !moved;
    moved = waiting.isEmpty();
    return stalled;
  }

  /** From now on, ends a line that there is no room for, and starts another for the rest. */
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
    // Each round lets at least the first through, and keeps the others in their order.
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
