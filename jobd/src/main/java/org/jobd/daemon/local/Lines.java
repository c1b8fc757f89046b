package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Joins many hosts' output into one stream of whole lines, each with its host in front.
 *
 * <p>A line is held until it ends. One that is too long for that takes the floor instead, and the
 * others wait, within their windows, until it has ended.
 */
final class Lines {
  private static final int HELD_BYTES = 16 << 10;

  /** With no data, it is the end of its source. */
  private record Piece(Source source, @Nullable ByteBuffer data, Runnable written) {}

  /** One host's stream. */
  final class Source {
    private final byte[] prefix;
    private final ByteArrayOutputStream held = new ByteArrayOutputStream(0);

    private Source(String prefix) {
      this.prefix = prefix.getBytes(UTF_8);
    }

    /** The callback runs once the piece takes no more room here. */
    void add(byte[] data, Runnable written) {
      take(new Piece(this, ByteBuffer.wrap(data), written));
    }

    /** Ends its last line, if that has no end. */
    void end() {
      take(new Piece(this, null, () -> {}));
    }
  }

  private final BiConsumer<ByteBuffer, Runnable> sink;
  private final Queue<Piece> waiting = new ArrayDeque<>();
  private final Consumer<Runnable> later;
  private @Nullable Source floor;

  /** The second runs a callback on a later turn, as the sink does. */
  Lines(BiConsumer<ByteBuffer, Runnable> sink, Consumer<Runnable> later) {
    this.later = later;
    this.sink = sink;
  }

  Source source(String prefix) {
    return new Source(prefix);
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
        piece.data != null
            ? piece.data.array()
            : floor == source || source.held.size() > 0 ? new byte[] {'\n'} : new byte[0];
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int start = 0, end; start < data.length; start = end) {
      for (end = start; end < data.length && data[end] != '\n'; ) {
        end++;
      }
      boolean whole = end < data.length;
      end += whole ? 1 : 0;
      if (floor != source && !whole && source.held.size() + end - start <= HELD_BYTES) {
        source.held.write(data, start, end - start);
        continue;
      }
      if (floor != source) {
        out.writeBytes(source.prefix);
        out.writeBytes(source.held.toByteArray());
        source.held.reset();
      }
      out.write(data, start, end - start);
      floor = whole ? null : source;
    }
    if (out.size() == 0) {
      later.accept(piece.written);
    } else {
      sink.accept(ByteBuffer.wrap(out.toByteArray()), piece.written);
    }
  }
}
