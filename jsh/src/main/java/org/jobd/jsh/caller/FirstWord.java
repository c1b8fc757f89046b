package org.jobd.jsh.caller;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromLauncher.Fetched.Kind;
import org.jobd.jsh.wire.ToLauncher;

/**
 * The result of looking up a submitted command's first word on the caller's host: a program, a
 * script or an error.
 *
 * @param script the content, if the word names a script
 * @param error why the word cannot be run
 */
public record FirstWord(Optional<Bytes> script, Optional<String> error) {
  private static final int MAX_SCRIPT_BYTES = 4 << 20;

  /** How many copies of a script are in memory on its way to the database. */
  private static final int SCRIPT_COPIES = 5;

  private static final int MAX_PATH_FOLDERS = 200;
  private static final int MAX_NAME_LENGTH = 4000;
  public static final FirstWord PROGRAM = new FirstWord(Optional.empty(), Optional.empty());
  public static final FirstWord MISSING = refused("not found");

  /** Looks the word up as jsh does: in PATH first, and then in the working directory. */
  public static void find(Caller caller, Bytes word, Consumer<FirstWord> found) {
    String name = word.latin1();
    if (name.length() > MAX_NAME_LENGTH) {
      found.accept(MISSING);
      return;
    }
    if (name.contains("/")) {
      read(caller, word, new StringBuilder(), found);
      return;
    }
    findInPath(
        caller,
        word,
        program -> {
          if (program.isPresent()) {
            found.accept(PROGRAM);
          } else {
            read(caller, word, new StringBuilder(), found);
          }
        });
  }

  /** Finds the file that a shell would run for the word, behind any symbolic links. */
  public static void realPath(Caller caller, Bytes word, Consumer<Optional<Bytes>> found) {
    Consumer<Bytes> resolve =
        path -> caller.realPath(path, real -> found.accept(Optional.of(real)));
    if (word.latin1().length() > MAX_NAME_LENGTH) {
      found.accept(Optional.empty());
    } else if (word.latin1().contains("/")) {
      resolve.accept(word);
    } else {
      findInPath(
          caller,
          word,
          program -> program.ifPresentOrElse(resolve, () -> found.accept(Optional.empty())));
    }
  }

  private static void findInPath(Caller caller, Bytes name, Consumer<Optional<Bytes>> found) {
    Environment environment = caller.invocation().environment();
    String path = environment.has("PATH") ? environment.get("PATH").latin1() : "/bin:/usr/bin";
    List<Bytes> programs = new ArrayList<>();
    Stream.of(path.split(":"))
        .filter(folder -> folder.startsWith("/"))
        .limit(MAX_PATH_FOLDERS)
        .map(folder -> new Bytes(folder + "/" + name.latin1()))
        .forEach(
            candidate ->
                caller.fetch(
                    candidate,
                    0,
                    0,
                    file -> {
                      if (file.kind() == Kind.FILE && file.executable()) {
                        programs.add(candidate);
                      }
                    }));
    // Answers come in order, so this one is the last.
    caller.fetch(name, 0, 0, unused -> found.accept(programs.stream().findFirst()));
  }

  private static void read(
      Caller caller, Bytes file, StringBuilder content, Consumer<FirstWord> found) {
    caller.fetch(
        file,
        content.length(),
        ToLauncher.Fetch.MAX_BYTES,
        piece -> {
          boolean end = piece.data().remaining() < ToLauncher.Fetch.MAX_BYTES;
          boolean reserved = caller.reserveMemory((long) SCRIPT_COPIES * piece.data().remaining());
          content.append(ISO_8859_1.decode(piece.data()));
          if (!reserved) {
            found.accept(
                refused("jobd has no memory left for it, so submit fewer large scripts at once"));
          } else if (piece.kind() != Kind.FILE) {
            found.accept(
                piece.kind() == Kind.MISSING ? MISSING : refused("it is not a plain file"));
          } else if (piece.error().isPresent()) {
            found.accept(
                piece.executable()
                    ? PROGRAM
                    : refused(piece.error().get().toLowerCase(Locale.ROOT)));
          } else if (content.length() >= 4 && content.substring(0, 4).equals("\177ELF")) {
            found.accept(
                !piece.executable()
                    ? refused("it is not executable")
                    : file.latin1().contains("/")
                        ? PROGRAM
                        : refused("it is not in PATH, so write ./" + file));
          } else if (content.length() > MAX_SCRIPT_BYTES) {
            found.accept(refused("it is over the limit of 4 MiB for a script"));
          } else if (end) {
            found.accept(ofScript(content.toString()));
          } else {
            read(caller, file, content, found);
          }
        });
  }

  /** Takes the text as Latin-1. */
  public static FirstWord ofScript(String text) {
    if (text.isBlank()) {
      return refused("it is empty");
    }
    if (text.startsWith("\357\273\277")
        || text.startsWith("\377\376")
        || text.startsWith("\376\377")) {
      return refused("it starts with a byte order mark, so save it as plain UTF-8");
    }
    int lineEnd = text.indexOf('\n');
    return lineEnd > 0 && text.charAt(lineEnd - 1) == '\r'
        ? refused("it has DOS line ends, so run dos2unix on it")
        : new FirstWord(Optional.of(new Bytes(text)), Optional.empty());
  }

  private static FirstWord refused(String why) {
    return new FirstWord(Optional.empty(), Optional.of(why));
  }
}
