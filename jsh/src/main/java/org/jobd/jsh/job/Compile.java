package org.jobd.jsh.job;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * A call of a C or C++ compiler with {@code -c}, parsed so that it can be preprocessed on one host
 * and compiled on another.
 *
 * @param language {@code c} or {@code c++}
 * @param whyNotShippable why the two steps cannot be split; if present, the other fields may be
 *     incomplete
 */
public record Compile(
    Bytes compiler,
    String language,
    Bytes source,
    Bytes output,
    List<Option> options,
    Optional<String> whyNotShippable) {
  /**
   * The preprocessed source in the scratch directory. Only with this suffix does clang look inside
   * for the original source's name.
   */
  public static final Bytes INPUT = new Bytes("input.i");

  public static final Bytes OBJECT = new Bytes("output.o");

  /** Which of the two steps a word is for. */
  public enum Step {
    PREPROCESS,
    COMPILE,
    BOTH
  }

  public enum Family {
    GCC,
    CLANG
  }

  /** A word of the call: an option, or an option's value. */
  public record Option(Bytes word, Step step) {}

  public boolean hasOption(String prefix) {
    return options.stream().anyMatch(option -> option.word.latin1().startsWith(prefix));
  }

  /**
   * Returns whether a warning can fail the compile. This matters because some warnings are given
   * only for the source, and not for preprocessed input.
   */
  public boolean failsOnWarnings() {
    return options.stream()
        .anyMatch(
            option ->
                option.word.is("-Werror")
                    || option.word.is("-Werror=all")
                    || option.word.is("-Werror=most"));
  }

  /**
   * Returns the files that clang would read in place of a header that is named by {@code -include}.
   */
  public List<Bytes> precompiledHeaders() {
    List<Bytes> files = new ArrayList<>();
    for (int i = 0; i < options.size(); i++) {
      String word = options.get(i).word.latin1();
      if (word.startsWith("-include")) {
        String header =
            word.equals("-include")
                ? options.get(i + 1).word.latin1()
                : word.substring("-include".length());
        files.addAll(List.of(new Bytes(header + ".pch"), new Bytes(header + ".gch")));
      }
    }
    return files;
  }

  /** Returns a command that prints the source's warnings, and writes no object file. */
  public List<Bytes> syntaxCheckCommand(Family family) {
    return commandOnSource(family, "-fsyntax-only");
  }

  /**
   * Returns a command that prints the preprocessed source, and writes the dependency file that the
   * original call would have written.
   */
  public List<Bytes> preprocessCommand(Family family) {
    return commandOnSource(family, "-E");
  }

  private List<Bytes> commandOnSource(Family family, String mode) {
    List<Bytes> words = wordsWithout(Step.COMPILE);
    boolean dependencies = hasOption("-MD") || hasOption("-MMD");
    if (dependencies && !hasOption("-MF")) {
      words.addAll(List.of(new Bytes("-MF"), Paths.withSuffix(output, ".d")));
    }
    // gcc does not tell the output's name to a preprocessor that is given its options directly.
    if ((dependencies || (family == Family.CLANG && hasOption("-Wp,-M")))
        && !hasOption("-MT")
        && !hasOption("-MQ")) {
      words.addAll(List.of(new Bytes("-MQ"), output));
    }
    if (family == Family.GCC) {
      words.add(new Bytes("-fpch-preprocess")); // so that a precompiled header shows in the input
    }
    words.addAll(Bytes.list(mode, "-x", language));
    words.add(source);
    return words;
  }

  /**
   * Returns a command that compiles {@link #INPUT} to {@link #OBJECT}. Only clang is told the
   * working directory for debug information, since gcc finds it in the input.
   */
  public List<Bytes> compileCommand(Family family, Bytes directory) {
    List<Bytes> words = wordsWithout(Step.PREPROCESS);
    if (family == Family.CLANG) {
      words.add(new Bytes("-undef")); // clang expands its own macros even in preprocessed input
      if (hasOption("-g")) {
        words.add(new Bytes("-fdebug-compilation-dir=" + directory.latin1()));
      }
    }
    words.addAll(Bytes.list("-c", "-x", language.equals("c") ? "cpp-output" : "c++-cpp-output"));
    words.addAll(List.of(INPUT, new Bytes("-o"), OBJECT));
    return words;
  }

  private List<Bytes> wordsWithout(Step step) {
    List<Bytes> words = new ArrayList<>(List.of(compiler));
    options.stream().filter(option -> option.step != step).map(Option::word).forEach(words::add);
    return words;
  }
}
