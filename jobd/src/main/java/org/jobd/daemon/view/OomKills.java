package org.jobd.daemon.view;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Counts the processes that the kernel has killed for lack of memory, in any cgroup. It blocks. */
final class OomKills {
  private static final Path STATISTICS = Path.of("/proc/vmstat");
  private static final String NAME = "\noom_kill ";

  private OomKills() {}

  /** Returns 0 where the kernel does not say. */
  static long count() {
    try {
      String text = Files.readString(STATISTICS, ISO_8859_1);
      int start = text.indexOf(NAME) + NAME.length();
      return start < NAME.length() ? 0 : Long.parseLong(text, start, text.indexOf('\n', start), 10);
    } catch (IOException hidden) {
      return 0;
    }
  }
}
