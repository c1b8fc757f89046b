package org.jobd.daemon.stream;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.jobd.daemon.io.MemoryBudget;

class PrefixedLinesTest {
  /** Some lines are longer than is held, and the last of each host has no end. */
  @Property(seed = "1", tries = 300)
  void noLineIsLostOrSplit(@ForAll Random random) {
    int room = random.nextInt(100_000);
    MemoryBudget budget = new MemoryBudget(room);
    StringBuilder printed = new StringBuilder();
    PrefixedLines lines =
        new PrefixedLines(
            (data, written) -> {
              printed.append(ISO_8859_1.decode(data));
              written.run();
            },
            Runnable::run,
            budget);
    Map<String, List<String>> sent = new TreeMap<>();
    List<Iterator<Runnable>> hosts = new ArrayList<>();
    for (String host : List.of("a", "b", "c")) {
      sent.put(
          host,
          IntStream.range(0, 8)
              .mapToObj(
                  n ->
                      host.repeat(random.nextInt(random.nextBoolean() ? 3 : 50_000))
                          + (n == 7 ? "." : ""))
              .toList());
      hosts.add(
          pieces(
                  String.join("\n", sent.get(host)).getBytes(ISO_8859_1),
                  lines.source(host + ": "),
                  random)
              .iterator());
    }
    while (!hosts.isEmpty()) {
      hosts.get(random.nextInt(hosts.size())).next().run();
      hosts.removeIf(host -> !host.hasNext());
    }
    assertThat(budget.tryTake(room)).as("all the room is given back").isTrue();
    assertThat(printed).endsWith("\n").hasLineCount(24);
    sent.forEach(
        (host, own) ->
            assertThat(
                    printed
                        .toString()
                        .lines()
                        .filter(line -> line.startsWith(host + ": "))
                        .map(line -> line.substring(3)))
                .containsExactlyElementsOf(own));
  }

  private static List<Runnable> pieces(byte[] text, PrefixedLines.Source source, Random random) {
    List<Runnable> steps = new ArrayList<>();
    for (int start = 0, end; start < text.length; start = end) {
      end = Math.min(text.length, start + 1 + random.nextInt(30_000));
      byte[] piece = Arrays.copyOfRange(text, start, end);
      steps.add(() -> source.add(piece, () -> {}));
    }
    steps.add(source::end);
    return steps;
  }
}
