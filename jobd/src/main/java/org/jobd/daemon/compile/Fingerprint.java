package org.jobd.daemon.compile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;

/**
 * The identity of one host's compiler, as printed by fingerprint.sh.
 *
 * @param digest a hash of the compiler's programs and target; empty if the host has no such
 *     compiler
 * @param kind what sort of program the compiler's name resolves to
 * @param stamps the stamps of the files that the digest depends on
 */
record Fingerprint(String digest, CompilerKind kind, List<FileStamp> stamps) {
  /** Only GCC and CLANG are shipped: only their command lines fully describe a compile. */
  enum CompilerKind {
    GCC,
    CLANG,
    /** A script, or a program such as ccache, that calls the compiler. */
    WRAPPER,
    /** A compiler that takes more options from a specs or configuration file. */
    CONFIGURED
  }

  static final Fingerprint NONE = new Fingerprint("", CompilerKind.WRAPPER, List.of());
  private static final Bytes SCRIPT = readScript();
  private static final Pattern STAMP =
      Pattern.compile(
          "([0-9]{1,20}) ([0-9]{1,18}) ([0-9]{1,10})\\.([0-9]{9}) (.{1,4000})", Pattern.DOTALL);

  static Program program(Bytes compiler, String language, Environment environment) {
    return new Program(
        List.of(
            new Bytes("/bin/sh"),
            new Bytes("-c"),
            SCRIPT,
            new Bytes("sh"),
            compiler,
            new Bytes(language)),
        environment,
        Bytes.EMPTY);
  }

  private static Bytes readScript() {
    try (InputStream script =
        requireNonNull(Fingerprint.class.getResourceAsStream("/fingerprint.sh"))) {
      return new Bytes(new String(script.readAllBytes(), ISO_8859_1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Fingerprint parse(String text) {
    List<String> lines = List.of(text.split("\n"));
    if (lines.size() < 3
        || lines.size() > FileStamp.MAX_PER_MESSAGE
        || !lines.get(0).matches("[0-9a-f]{32,} +-")) {
      return NONE;
    }
    List<FileStamp> stamps = new ArrayList<>();
    for (String line : lines.subList(2, lines.size())) {
      Matcher stamp = STAMP.matcher(line);
      if (!stamp.matches()) {
        return NONE;
      }
      stamps.add(
          new FileStamp(
              new Bytes(stamp.group(5)),
              new BigInteger(stamp.group(1)).longValue(),
              Long.parseLong(stamp.group(2)),
              1_000_000_000 * Long.parseLong(stamp.group(3)) + Long.parseLong(stamp.group(4))));
    }
    return new Fingerprint(
        lines.get(0),
        Stream.of(CompilerKind.values())
            .filter(kind -> Text.word(kind).equals(lines.get(1)))
            .findAny()
            .orElse(CompilerKind.WRAPPER),
        stamps);
  }
}
