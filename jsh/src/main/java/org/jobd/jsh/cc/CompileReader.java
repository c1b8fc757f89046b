package org.jobd.jsh.cc;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** Parses a C or C++ compiler's command line, and notes any reason why it cannot be shipped. */
public final class CompileReader {
  /** Allows a target prefix and a version suffix, as in {@code aarch64-linux-gnu-gcc-12}. */
  private static final Pattern COMPILER =
      Pattern.compile(
          "(?s)(?:.*/)?(?:[\\w.-]{1,60}-)?(?:gcc|cc|clang|(g|c|clang)\\+\\+)(?:-[0-9.]+)?");

  private static final Pattern CPLUSPLUS =
      Pattern.compile("(?s).*\\.(cc|cp|cxx|cpp|CPP|c\\+\\+|C)");
  private static final Pattern SPECIAL_FILE = Pattern.compile("/(dev/(?!shm/)|proc/)");
  private static final List<String> UNSAFE_VARIABLES =
      List.of(
          "DEPENDENCIES_OUTPUT",
          "SUNPRO_DEPENDENCIES",
          "GCC_EXEC_PREFIX",
          "COMPILER_PATH",
          "GCC_COMPARE_DEBUG",
          "CCC_OVERRIDE_OPTIONS");
  private static final int MAX_WORDS = 10_000;

  private final List<Compile.Option> options = new ArrayList<>();
  private String namedLanguage = "none";
  private String language = "c";
  private String source = "";
  private String output = "";
  private Optional<String> whyUnshippable = Optional.empty();

  private CompileReader() {}

  public static boolean isCompiler(String word) {
    return word.length() < Paths.MAX_BYTES
        && !word.startsWith("-")
        && COMPILER.matcher(word).matches();
  }

  /** Returns null unless the words call a compiler with -c. */
  public static @Nullable Compile read(List<String> words, Environment environment) {
    if (words.size() > MAX_WORDS || !words.contains("-c") || !isCompiler(words.get(0))) {
      return null;
    }
    String compiler = words.get(0);
    CompileReader reader = new CompileReader();
    for (Iterator<String> rest = words.listIterator(1); rest.hasNext(); ) {
      reader.readArgument(
          rest.next(), rest, compiler.substring(compiler.lastIndexOf('/') + 1).contains("++"));
    }
    UNSAFE_VARIABLES.stream()
        .filter(environment::has)
        .forEach(name -> reader.markUnshippable(name + " is set"));
    if (compiler.contains("/") && !compiler.startsWith("/")) {
      reader.markUnshippable("the compiler is named by a relative path");
    }
    if (reader.source.isEmpty()
        || reader.output.equals("-")
        || SPECIAL_FILE.matcher(reader.source).lookingAt()
        || SPECIAL_FILE.matcher(reader.output).lookingAt()
        || new Bytes(reader.output).basename().equals(new Bytes(reader.source).basename())) {
      reader.markUnshippable("it does not compile one file to another");
    }
    Bytes source = new Bytes(reader.source);
    return new Compile(
        new Bytes(compiler),
        reader.language,
        source,
        reader.output.isEmpty()
            ? Paths.withSuffix(source.basename(), ".o")
            : new Bytes(reader.output),
        reader.options,
        reader.whyUnshippable);
  }

  private void readArgument(String word, Iterator<String> rest, boolean isCxxCompiler) {
    if (word.startsWith("-o")) {
      output = word.length() > 2 ? word.substring(2) : readValue(word, rest);
    } else if (word.startsWith("-x")) {
      namedLanguage = word.length() > 2 ? word.substring(2) : readValue(word, rest);
    } else if (word.startsWith("@")) {
      markUnshippable("its options are in a file");
    } else if (!word.startsWith("-")) {
      readSource(word, isCxxCompiler);
    } else if (word.equals("-Xclang")) {
      readXclangValue(readValue(word, rest));
    } else if (!word.equals("-c")) {
      Compile.Step step = CompilerOptions.stepOf(word);
      if (step == null) {
        markUnshippable(quote(word.replaceFirst("(?s)=.*", "")) + " is not known to be safe");
        return;
      }
      options.add(new Compile.Option(new Bytes(word), step));
      if (CompilerOptions.takesNextWord(word)) {
        options.add(new Compile.Option(new Bytes(readValue(word, rest)), step));
      }
    }
  }

  private void readXclangValue(String word) {
    if (!CompilerOptions.isSafeXclangValue(word)) {
      markUnshippable(quote("-Xclang " + word) + " is not known to be safe");
    }
    options.add(new Compile.Option(new Bytes("-Xclang"), Compile.Step.BOTH));
    options.add(new Compile.Option(new Bytes(word), Compile.Step.BOTH));
  }

  private void readSource(String word, boolean isCxxCompiler) {
    String implied =
        CPLUSPLUS.matcher(word).matches()
            ? "c++"
            : !word.endsWith(".c") ? "" : isCxxCompiler ? "c++" : "c";
    String actual = namedLanguage.equals("none") ? implied : namedLanguage;
    if (!source.isEmpty()) {
      markUnshippable("it has several inputs");
    } else if (!actual.equals("c") && !actual.equals("c++")) {
      markUnshippable("its input is not C or C++ source");
    } else {
      language = actual;
    }
    source = word;
  }

  private String readValue(String option, Iterator<String> rest) {
    String value = rest.hasNext() ? rest.next() : "";
    if (value.isEmpty() || value.startsWith("@")) {
      markUnshippable(option + " has no plain value");
    }
    return value;
  }

  private void markUnshippable(String why) {
    whyUnshippable = whyUnshippable.isEmpty() ? Optional.of(why) : whyUnshippable;
  }

  private static String quote(String word) {
    return Text.quote(new Bytes(word).toString());
  }
}
