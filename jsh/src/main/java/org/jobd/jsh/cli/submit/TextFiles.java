package org.jobd.jsh.cli.submit;

import java.util.stream.Stream;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;

/** The checks that job files and lists have in common. */
final class TextFiles {
  private static final String UTF_8_MARK = "\357\273\277";

  private TextFiles() {}

  /** Returns a file's lines, whatever ends them. Both are Latin-1. */
  static Stream<String> lines(Bytes name, String content) {
    if (content.indexOf('\0') >= 0) {
      throw new UsageException(
          name
              + " holds NUL bytes, as a file in UTF-16 does; save it as UTF-8, with a newline after each line");
    }
    return content.substring(content.startsWith(UTF_8_MARK) ? UTF_8_MARK.length() : 0).lines();
  }
}
