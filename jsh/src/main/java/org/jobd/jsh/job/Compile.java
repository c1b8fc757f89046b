package org.jobd.jsh.job;

import java.util.ArrayList;
import java.util.List;

/**
 * A call of a C or C++ compiler with {@code -c}, taken apart so that it can be preprocessed on one
 * host and compiled on another.
 *
 * @param language {@code c} or {@code c++}
 * @param obstacle why it cannot be; if there is one, the other fields may be incomplete
 * @param forThisCpu it must not even go to a host that sees its directory
 */
public record Compile(
    Bytes compiler,
    String language,
    Bytes source,
    Bytes output,
    List<Option> options,
    String obstacle,
    boolean forThisCpu) {
  /**
   * The names of the two files in the scratch directory. Only with this suffix does clang look for
   * the source's name inside.
   */
  public static final Bytes INPUT = new Bytes("input.i");

  public static final Bytes OBJECT = new Bytes("output.o");

  /** Which of the two steps a word is for. */
  public enum Step {
    PREPROCESS,
    COMPILE,
    BOTH
  }

  /** How the input is made. */
  public enum Method {
    /**
     * gcc resolves includes and conditions, and leaves macros and comments. Only so are warnings,
     * and code without optimization, as from the source. But gcc 12 then drops some pragmas.
     */
    DIRECTIVES,
    GCC,
    CLANG
  }

  /** A word of the call: an option, or an option's value. */
  public record Option(Bytes word, Step step) {}

  public boolean has(String prefix) {
    return options.stream().anyMatch(option -> option.word.latin1().startsWith(prefix));
  }

  /**
   * Returns a command that prints the input, and writes the dependency file that the call would
   * have.
   */
  public List<Bytes> preprocessing(Method method) {
    boolean clang = method == Method.CLANG;
    List<Bytes> words = words(Step.COMPILE, method);
    boolean dependencies = has("-MD") || has("-MMD");
    if (dependencies && !has("-MF")) {
      words.addAll(List.of(new Bytes("-MF"), Paths.withSuffix(output, ".d")));
    }
    // gcc does not tell the output's name to a preprocessor that is given its options directly.
    if ((dependencies || (clang && has("-Wp,-M"))) && !has("-MT") && !has("-MQ")) {
      words.addAll(List.of(new Bytes("-MQ"), output));
    }
    if (!clang) {
      words.add(new Bytes("-fpch-preprocess")); // so that a precompiled header shows in the input
    }
    words.addAll(Bytes.list("-E", "-x", language));
    words.add(source);
    return words;
  }

  /**
   * Returns a command that makes {@link #OBJECT} of {@link #INPUT}. gcc finds the directory in
   * that.
   */
  public List<Bytes> compiling(Method method, Bytes directory) {
    List<Bytes> words = words(Step.PREPROCESS, method);
    if (method == Method.CLANG && has("-g")) {
      words.add(new Bytes("-fdebug-compilation-dir=" + directory.latin1()));
    }
    words.addAll(Bytes.list("-c", "-x", language.equals("c") ? "cpp-output" : "c++-cpp-output"));
    words.addAll(List.of(INPUT, new Bytes("-o"), OBJECT));
    return words;
  }

  private List<Bytes> words(Step without, Method method) {
    List<Bytes> words = new ArrayList<>(List.of(compiler));
    options.stream().filter(option -> option.step != without).map(Option::word).forEach(words::add);
    if (method == Method.DIRECTIVES) {
      words.add(new Bytes("-fdirectives-only"));
    }
    return words;
  }
}
