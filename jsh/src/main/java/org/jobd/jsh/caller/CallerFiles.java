package org.jobd.jsh.caller;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/** Reads small files through the caller's launcher, and so with the caller's permissions. */
public final class CallerFiles {
  private static final int MAX_BYTES = 4 << 20;
  private static final String ELF_MAGIC = "\177ELF";

  /** How many copies of a submitted file are in memory on its way to the database. */
  private static final int SUBMITTED_COPIES = 5;

  private final Caller caller;
  private final int copies;
  private final Consumer<String> content;
  private final Consumer<String> failed;
  private final StringBuilder text = new StringBuilder();

  private CallerFiles(
      Caller caller, int copies, Consumer<String> content, Consumer<String> failed) {
    this.caller = caller;
    this.copies = copies;
    this.content = content;
    this.failed = failed;
  }

  /**
   * Passes the content to the callback as Latin-1. The result is empty for a file that is missing,
   * unreadable, too large or a compiled program.
   */
  public static void read(Caller caller, Bytes path, Consumer<Optional<String>> answer) {
    new CallerFiles(
            caller,
            1,
            text -> answer.accept(Optional.of(text)),
            cause -> answer.accept(Optional.empty()))
        .readFile(path);
  }

  /** Reads a file that the user submits, or stdin for {@code -}, as Latin-1. */
  public static void readSubmitted(
      Caller caller, Bytes path, Consumer<String> content, Consumer<String> failed) {
    CallerFiles reader = new CallerFiles(caller, SUBMITTED_COPIES, content, failed);
    if (path.is("-") || path.is("/dev/stdin")) {
      reader.readStdin();
    } else {
      reader.readFile(path);
    }
  }

  private void readFile(Bytes path) {
    caller.fetch(
        path,
        text.length(),
        ToLauncher.Fetch.MAX_BYTES,
        piece -> {
          if (piece.kind() != FromLauncher.Fetched.Kind.FILE) {
            failed.accept(
                piece.kind() == FromLauncher.Fetched.Kind.MISSING
                    ? "there is no such file"
                    : "it is not a plain file");
          } else if (piece.error().isPresent()) {
            failed.accept(piece.error().get().toLowerCase(Locale.ROOT));
          } else {
            add(
                piece.data(),
                piece.data().remaining() < ToLauncher.Fetch.MAX_BYTES,
                () -> readFile(path));
          }
        });
  }

  private void readStdin() {
    caller.readInput(piece -> add(piece, !piece.hasRemaining(), this::readStdin));
  }

  private void add(ByteBuffer piece, boolean last, Runnable readOn) {
    boolean reserved =
        (last && copies == 1) || caller.reserveMemory((long) copies * piece.remaining());
    text.append(ISO_8859_1.decode(piece));
    if (text.lastIndexOf(ELF_MAGIC, 0) == 0) {
      failed.accept("it is a compiled program");
    } else if (text.length() > MAX_BYTES) {
      failed.accept("it is over the limit of 4 MiB");
    } else if (!reserved) {
      failed.accept("jobd has no memory left for it while so many others are being submitted");
    } else if (last) {
      content.accept(text.toString());
    } else {
      readOn.run();
    }
  }
}
