package org.jobd.jsh.shell;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.resource.JobTypes;

/** Guesses a job's type (compile, link or default) from the words of its commands. */
public final class TypeGuess {
  /**
   * Matches a compiler (group 1), archiver or linker, with an optional target prefix and version
   * suffix, as in {@code aarch64-linux-gnu-gcc-12}.
   */
  private static final Pattern TOOL =
      Pattern.compile(
          "(?:[\\w.-]{1,60}-)?(?:(gcc|g\\+\\+|cc|c\\+\\+|clang|clang\\+\\+|gfortran|gccgo|gdc|gm2)|ar|ld(?:\\.(?:bfd|gold|lld|mold))?)(?:-[0-9.]+)?");

  private static final Set<String> STOPS_BEFORE_LINKING = Set.of("-c", "-S", "-E");

  /** Shell keywords that may come before a command's name. */
  private static final Set<String> KEYWORDS =
      words("if then else elif fi while until do done { } ! exec");

  /** Commands that finish faster than they could be sent to another host. */
  private static final Set<String> TRIVIAL =
      words(
          ": [ basename cd chmod dirname echo exit export false for ln mkdir mv printf pwd rm rmdir set test touch trap true unset");

  private static final Set<String> TRIVIAL_CMAKE =
      words(
          "cmake_echo_color cmake_progress_report cmake_progress_start cmake_symlink_library create_symlink echo make_directory remove rm touch touch_nocreate true");

  private final List<List<String>> nontrivialCommands = new ArrayList<>();
  private boolean changesDirectory;

  public TypeGuess(List<List<String>> commands) {
    for (List<String> words : commands) {
      List<String> command = words.subList(commandStart(words), words.size());
      changesDirectory |= !command.isEmpty() && command.get(0).equals("cd");
      if (!command.isEmpty() && !isTrivial(command)) {
        nontrivialCommands.add(command);
      }
    }
  }

  /** Returns the index of the command's name, after any keywords and variable assignments. */
  public static int commandStart(List<String> words) {
    int first = 0;
    while (first < words.size()
        && (KEYWORDS.contains(words.get(first)) || isAssignment(words.get(first)))) {
      first++;
    }
    return first;
  }

  public boolean isTrivial() {
    return nontrivialCommands.isEmpty();
  }

  /** Returns whether one of the commands is one of these programs. */
  public boolean calls(Set<String> programs) {
    return nontrivialCommands.stream()
        .anyMatch(command -> programs.contains(basename(command.get(0))));
  }

  /** Returns whether any word names this program, as one may behind libtool. */
  public boolean mentions(String program) {
    return nontrivialCommands.stream()
        .anyMatch(command -> command.stream().anyMatch(word -> basename(word).equals(program)));
  }

  /** Returns the file after {@code -o}, if the line is one call of a compiler or linker. */
  public Optional<String> output() {
    List<String> command =
        isToolCall() && !changesDirectory ? nontrivialCommands.get(0) : List.of();
    int option = command.lastIndexOf("-o");
    return option < 0 ? Optional.empty() : command.stream().skip(option + 1L).findFirst();
  }

  /** Returns whether the one command that matters is itself a compiler, archiver or linker. */
  public boolean isToolCall() {
    return nontrivialCommands.size() == 1
        && TOOL.matcher(basename(nontrivialCommands.get(0).get(0))).matches();
  }

  /** Returns the first word that names a compiler. */
  public Optional<String> compiler() {
    for (List<String> command : nontrivialCommands) {
      for (String word : command) {
        Matcher tool = word.startsWith("-") ? null : TOOL.matcher(basename(word));
        if (tool != null && tool.matches() && tool.group(1) != null) {
          return Optional.of(word);
        }
      }
    }
    return Optional.empty();
  }

  /** Looks at every word, because a wrapper such as libtool or ccache may precede the compiler. */
  String type() {
    boolean links = false;
    for (List<String> command : nontrivialCommands) {
      boolean compiler = false;
      for (String word : command) {
        if (compiler && STOPS_BEFORE_LINKING.contains(word)) {
          return JobTypes.GCC;
        }
        Matcher tool = word.startsWith("-") ? null : TOOL.matcher(basename(word));
        if (tool != null && tool.matches()) {
          compiler |= tool.group(1) != null;
          links = true;
        }
        links |= word.equals("--mode=link") || word.equals("cmake_link_script");
      }
    }
    return links ? JobTypes.LINK : JobTypes.DEFAULT;
  }

  private static boolean isTrivial(List<String> command) {
    String name = basename(command.get(0));
    return TRIVIAL.contains(name)
        || (name.equals("cmake")
            && command.size() > 2
            && command.get(1).equals("-E")
            && TRIVIAL_CMAKE.contains(command.get(2)));
  }

  private static boolean isAssignment(String word) {
    int equals = word.indexOf('=');
    return equals > 0 && word.lastIndexOf('/', equals) < 0;
  }

  private static String basename(String word) {
    return word.substring(word.lastIndexOf('/') + 1);
  }

  private static Set<String> words(String list) {
    return Set.of(list.split(" "));
  }
}
