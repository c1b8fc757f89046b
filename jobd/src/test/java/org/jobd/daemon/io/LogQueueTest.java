package org.jobd.daemon.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LogQueueTest {
  @Test
  void aStalledLogHoldsUpNobodyAndSaysWhatItMissed() {
    CompletableFuture<Boolean> answers = new CompletableFuture<>();
    ByteArrayOutputStream disk =
        new ByteArrayOutputStream() {
          @Override
          public void write(byte[] bytes) {
            answers.join();
            write(bytes, 0, bytes.length);
          }
        };
    LogQueue queue = LogQueue.to(disk);
    PrintStream log = new PrintStream(queue, false, UTF_8);
    int count = 200_000;
    IntStream.range(0, count).forEach(log::println);
    queue.awaitWritten(EventLoop.millis() + 1);
    assertThat(disk.size()).isZero();

    answers.complete(true);
    queue.awaitWritten(Long.MAX_VALUE / 2);
    log.println(count);
    queue.awaitWritten(Long.MAX_VALUE / 2);
    assertThat(disk.toString(UTF_8)).contains("lines were dropped").endsWith("\n" + count + "\n");
    int next = 0;
    for (String line : disk.toString(UTF_8).lines().toList()) {
      if (line.startsWith("jobd: ")) {
        next += Integer.parseInt(line.replaceAll("\\D", ""));
      } else {
        assertThat(line).isEqualTo(Integer.toString(next++));
      }
    }
    assertThat(next).isEqualTo(count + 1);
  }
}
