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
 * Rewrites a shell line so that each compile in it calls jsh, while the rest runs in place.
 *
 * <p>A compiler with a common name is intercepted by a wrapper in PATH, which also works inside
 * libtool and other scripts. For any other compiler, {@code jsh-cc} is inserted before its name.
 */
public final class CompileInterception {
  /** libexec/compilers has a wrapper under each of these names. */
  private static final Set<String> WRAPPED_COMPILERS =
      Set.of("gcc", "g++", "cc", "c++", "clang", "clang++");

  /** The environment variable that passes jsh's options to the intercepted compiles. */
  public static final String OPTIONS_VARIABLE = "JSH_COMPILES";

  private static final String LIBEXEC =
      Bytes.of(System.getProperty("jobd.home", "") + "/libexec").latin1();
  private static final String PATH_PREFIX = LIBEXEC + "/compilers:";

  /**
   * These tools identify a compiler by its file, and would mistake the wrapper for the compiler.
   */
  private static final Pattern COMPILER_LAUNCHERS = Pattern.compile("ccache|distcc|icecc");

  private CompileInterception() {}

  /**
   * Returns the line with its compiles intercepted, or {@link TransferSpec#NONE} if none can be.
   *
   * @param toProgram makes the program that runs a shell line
   */
  public static TransferSpec of(
      CommandForm.Shell form,
      Environment environment,
      List<String> options,
      BiFunction<CommandForm, Environment, Program> toProgram) {
    String line = form.line().latin1();
    if (line.contains("<<")
        || COMPILER_LAUNCHERS.matcher(line).find()
        || !environment.has("PATH")
        || LIBEXEC.contains(":")) {
      return TransferSpec.NONE;
    }
    Compile first = null;
    NavigableMap<Integer, String> insertions = new TreeMap<>(Comparator.reverseOrder());
    for (ShellLine.SimpleCommand command : ShellLine.parse(line)) {
      List<String> words = command.words();
      int compilerIndex =
          IntStream.range(0, words.size())
              .filter(i -> CompileReader.isCompiler(words.get(i)))
              .findFirst()
              .orElse(-1);
      Compile compile =
          compilerIndex < 0
              ? null
              : CompileReader.read(words.subList(compilerIndex, words.size()), environment);
      boolean hasWrapper = compile != null && WRAPPED_COMPILERS.contains(words.get(compilerIndex));
      if (compile != null
          && (hasWrapper || (command.topLevel() && canInsertBefore(words, compilerIndex)))) {
        first = first == null ? compile : first;
        insertions.put(
            command.wordOffsets().get(compilerIndex),
            hasWrapper ? "" : "'" + LIBEXEC.replace("'", "'\\''") + "/jsh-cc' ");
      }
    }
    if (first == null) {
      return TransferSpec.NONE;
    }
    StringBuilder changed = new StringBuilder(line);
    insertions.forEach(changed::insert);
    return new TransferSpec.CompileLine(
        first,
        toProgram.apply(
            form.withLine(new Bytes(changed.toString())),
            environment
                .with("PATH", new Bytes(PATH_PREFIX + environment.get("PATH").latin1()))
                .with(OPTIONS_VARIABLE, String.join(" ", options))));
  }

  /**
   * Returns whether {@code jsh-cc} can be inserted before the word at this index. libtool accepts a
   * word before the compiler only if {@code --tag} has given it the language.
   */
  private static boolean canInsertBefore(List<String> words, int compilerIndex) {
    return !words.get(compilerIndex).contains("$")
        && !words.get(compilerIndex).contains("=")
        && (compilerIndex == TypeGuess.commandStart(words)
            || (compilerIndex > 0
                && words.get(compilerIndex - 1).equals("--mode=compile")
                && words.stream().anyMatch(word -> word.startsWith("--tag"))));
  }

  /** Undoes the changes to the environment, even if the line has moved the wrappers within PATH. */
  public static Environment undo(Environment environment) {
    return environment
        .without(OPTIONS_VARIABLE)
        .with(
            "PATH",
            new Bytes(
                (environment.get("PATH").latin1() + ":")
                    .replace(PATH_PREFIX, "")
                    .replaceFirst(":$", "")));
  }
}
