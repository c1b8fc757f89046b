package org.jobd.daemon.view;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Measures the CPU time of a job's processes. It blocks. */
final class CpuTime {
  private static final long MILLIS_PER_TICK = 10;

  private CpuTime() {}

  /** Returns the time of a process and its descendants, with that of those that have ended. */
  static long millisOfTree(long pid) {
    return ProcessHandle.of(pid).stream()
        .flatMap(root -> Stream.concat(Stream.of(root), root.descendants()))
        .mapToLong(process -> millisOf(process.pid()))
        .sum();
  }

  private static long millisOf(long pid) {
    try {
      String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
      // After the name come the state and ten other fields, and then the four times.
      return MILLIS_PER_TICK
          * Stream.of(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1))
              .skip(11)
              .limit(4)
              .mapToLong(Long::parseLong)
              .sum();
    } catch (IOException | IndexOutOfBoundsException ended) {
      return 0;
    }
  }
}
