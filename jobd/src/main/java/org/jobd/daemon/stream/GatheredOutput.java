package org.jobd.daemon.stream;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.jsh.text.HostNames;

/** For {@code --gather}: holds each host's stdout until the end, and prints duplicates once. */
final class GatheredOutput {
  private static final int PIECE_BYTES = 8 << 10;

  private final MemoryBudget budget;
  private final PrefixedLines lines;
  private final Map<String, ByteArrayOutputStream> outputs = new LinkedHashMap<>();
  private long heldBytes;

  GatheredOutput(Collection<String> hosts, MemoryBudget budget, PrefixedLines lines) {
    this.budget = budget;
    this.lines = lines;
    hosts.forEach(host -> outputs.put(host, new ByteArrayOutputStream(0)));
  }

  /** Returns false, and stores nothing, if the memory budget is exhausted. */
  boolean add(String host, byte[] data) {
    if (!budget.tryTake(data.length)) {
      return false;
    }
    heldBytes += data.length;
    requireNonNull(outputs.get(host)).writeBytes(data);
    return true;
  }

  /** Removes and returns a host's output so far. */
  byte[] take(String host) {
    return requireNonNull(outputs.remove(host)).toByteArray();
  }

  void print(Runnable done) {
    Map<ByteBuffer, List<String>> groups = new LinkedHashMap<>();
    List.copyOf(outputs.keySet())
        .forEach(
            host ->
                groups
                    .computeIfAbsent(ByteBuffer.wrap(take(host)), unused -> new ArrayList<>())
                    .add(host));
    print(groups.entrySet().iterator(), done);
  }

  private void print(Iterator<Map.Entry<ByteBuffer, List<String>>> groups, Runnable done) {
    if (!groups.hasNext()) {
      done.run();
      return;
    }
    Map.Entry<ByteBuffer, List<String>> group = groups.next();
    PrefixedLines.Source source = lines.source(HostNames.fold(group.getValue()) + ": ");
    printInPieces(
        source,
        group.getKey().array(),
        0,
        () -> {
          source.end();
          print(groups, done);
        });
  }

  /** Prints the data a piece at a time, because the prefixes can make it many times larger. */
  static void printInPieces(PrefixedLines.Source source, byte[] data, int start, Runnable done) {
    if (start >= data.length) {
      done.run();
      return;
    }
    source.add(
        Arrays.copyOfRange(data, start, Math.min(data.length, start + PIECE_BYTES)),
        () -> printInPieces(source, data, start + PIECE_BYTES, done));
  }

  void close() {
    budget.giveBack(heldBytes);
    heldBytes = 0;
    outputs.clear();
  }
}
