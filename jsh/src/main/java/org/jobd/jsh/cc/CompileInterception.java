package org.jobd.jsh.cc;

import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.ShellLine;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;

/**
 * Has the compiles in a shell line call jsh, while the rest of the line runs in place.
 *
 * <p>A compiler with a common name is caught through PATH, which reaches into libtool and other
 * scripts too. Any other gets a word put in front of it.
 */
public final class CompileInterception {
  /** libexec/compilers has a stand-in under each of these names. */
  private static final Set<String> NAMES = Set.of("gcc", "g++", "cc", "c++", "clang", "clang++");

  /** Holds jsh's options for the compiles. */
  public static final String OPTIONS = "JSH_COMPILES";

  private static final String LIBEXEC =
      Bytes.of(System.getProperty("jobd.home", "") + "/libexec").latin1();
  private static final String PATH_PREFIX = LIBEXEC + "/compilers:";

  /** They judge a compiler by its file, and must not take the stand-in for it. */
  private static final Pattern CACHES = Pattern.compile("ccache|distcc|icecc");

  private CompileInterception() {}

  /** The function makes the program that runs a line. */
  public static TransferSpec of(
      CommandForm.Shell form,
      Environment environment,
      List<String> options,
      BiFunction<CommandForm, Environment, Program> programs) {
    String line = form.line().latin1();
    if (line.contains("<<")
        || CACHES.matcher(line).find()
        || !environment.has("PATH")
        || LIBEXEC.contains(":")) {
      return TransferSpec.NONE;
    }
    Compile first = null;
    NavigableMap<Integer, String> insertions = new TreeMap<>(Comparator.reverseOrder());
    for (ShellLine.Command command : ShellLine.parse(line)) {
      List<String> words = command.words();
      int at =
          IntStream.range(0, words.size())
              .filter(i -> CompileReader.isCompiler(words.get(i)))
              .findFirst()
              .orElse(-1);
      Compile compile =
          at < 0 ? null : CompileReader.read(words.subList(at, words.size()), environment);
      boolean byName = compile != null && NAMES.contains(words.get(at));
      if (compile != null && (byName || (command.outermost() && startsCommand(words, at)))) {
        first = first == null ? compile : first;
        insertions.put(
            command.starts().get(at),
            byName ? "" : "'" + LIBEXEC.replace("'", "'\\''") + "/jsh-cc' ");
      }
    }
    if (first == null) {
      return TransferSpec.NONE;
    }
    StringBuilder changed = new StringBuilder(line);
    insertions.forEach(changed::insert);
    return new TransferSpec.CompileLine(
        first,
        programs.apply(
            form.withLine(new Bytes(changed.toString())),
            environment
                .with("PATH", new Bytes(PATH_PREFIX + environment.get("PATH").latin1()))
                .with(OPTIONS, String.join(" ", options))));
  }

  /** libtool takes a word in front of the compiler only if it has been told the language. */
  private static boolean startsCommand(List<String> words, int at) {
    return !words.get(at).contains("$")
        && !words.get(at).contains("=")
        && (at == TypeGuess.commandStart(words)
            || (at > 0
                && words.get(at - 1).equals("--mode=compile")
                && words.stream().anyMatch(word -> word.startsWith("--tag"))));
  }

  /**
   * Returns the environment as it would have been, wherever the line has moved our part of PATH.
   */
  public static Environment undo(Environment environment) {
    return environment
        .without(OPTIONS)
        .with(
            "PATH",
            new Bytes(
                (environment.get("PATH").latin1() + ":")
                    .replace(PATH_PREFIX, "")
                    .replaceFirst(":$", "")));
  }
}
