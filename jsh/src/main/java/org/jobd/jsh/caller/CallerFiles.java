package org.jobd.jsh.caller;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/** Reads small files through the caller's launcher, and so with the caller's permissions. */
public final class CallerFiles {
  private static final int MAX_BYTES = 4 << 20;
  private static final String ELF_MAGIC = "\177ELF";

  private CallerFiles() {}

  /**
   * Passes the content to the callback as Latin-1. The result is empty for a file that is missing,
   * unreadable, too large or a compiled program.
   */
  public static void read(Caller caller, Bytes path, Consumer<Optional<String>> answer) {
    read(caller, path, new StringBuilder(), answer);
  }

  private static void read(
      Caller caller, Bytes path, StringBuilder text, Consumer<Optional<String>> answer) {
    caller.fetch(
        path,
        text.length(),
        ToLauncher.Fetch.MAX_BYTES,
        piece -> {
          boolean last = piece.data().remaining() < ToLauncher.Fetch.MAX_BYTES;
          text.append(ISO_8859_1.decode(piece.data()));
          if (piece.kind() != FromLauncher.Fetched.Kind.FILE
              || piece.error().isPresent()
              || text.lastIndexOf(ELF_MAGIC, 0) == 0) {
            answer.accept(Optional.empty());
          } else if (last) {
            answer.accept(Optional.of(text.toString()));
          } else if (text.length() > MAX_BYTES
              || !caller.reserveMemory(ToLauncher.Fetch.MAX_BYTES)) {
            answer.accept(Optional.empty());
          } else {
            read(caller, path, text, answer);
          }
        });
  }
}
