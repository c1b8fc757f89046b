package org.jobd.jsh.cc;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.CallerFiles;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;

/**
 * Searches for options such as {@code -march=native}, which make a compiler generate code for the
 * CPU that it runs on. Such an option may be in a command's words, in a response file (an argument
 * that starts with an at sign), in a script or in the environment.
 */
public final class NativeOptions {
  private static final Pattern NATIVE_OPTION =
      Pattern.compile(
          "(?i)(arch|tune|cpu|fpu|-tp)[= ][\\\\'\"]{0,3}native\\b|(?<![\\w-])-xhost\\b");

  /** The shell fills in the value, which may be "native". */
  private static final Pattern UNKNOWN_VALUE = Pattern.compile("-m(arch|tune|cpu)=\"?[$`]");

  /** Tools that read CFLAGS, RUSTFLAGS and the like, or run scripts that do. */
  private static final Pattern BUILD_TOOL =
      Pattern.compile(
          "(.*/)?(g?make|ninja|cmake|meson|cargo|go|pip3?|configure|setup\\.py|.*\\.sh)");

  private static final Pattern SHELL = Pattern.compile("(.*/)?((ba|da|k|z)?sh|source|\\.)");
  private static final Pattern SYSTEM_PROGRAM = Pattern.compile("/(usr/)?s?bin/[^/]*");
  private static final int MAX_FILES = 20;

  /**
   * A file that may hold a native option.
   *
   * @param responseFile whether the file is a compiler's response file; if such a file cannot be
   *     read, the command must run on the caller's host
   */
  private record FileToSearch(String directory, String name, boolean responseFile) {
    Bytes path() {
      return Paths.resolve(new Bytes(directory), new Bytes(name));
    }
  }

  private final Caller caller;
  private final Consumer<Optional<String>> answer;
  private final Queue<FileToSearch> pendingFiles = new ArrayDeque<>();
  private int filesRead;

  private NativeOptions(Caller caller, Consumer<Optional<String>> answer) {
    this.caller = caller;
    this.answer = answer;
  }

  /**
   * Answers with the reason why the command must run on the caller's host, if there is a reason.
   *
   * @param searchIndirect whether to search the command's scripts and environment too, which may
   *     hold options that the command does not use
   */
  public static void find(
      Caller caller,
      CommandForm form,
      Environment environment,
      boolean searchIndirect,
      Consumer<Optional<String>> answer) {
    for (Bytes word : form.summary()) {
      Optional<String> option = optionIn(word.latin1());
      if (option.isPresent()
          || (word.latin1().contains("-m") && UNKNOWN_VALUE.matcher(word.latin1()).find())) {
        answer.accept(
            Optional.of(
                option.map(NativeOptions::reason).orElse("its -march may be for this host's CPU")));
        return;
      }
    }
    List<List<String>> commands = form.commands();
    Optional<String> inEnvironment =
        searchIndirect ? optionIn(environment.block().latin1()) : Optional.empty();
    if (inEnvironment.isPresent() && (environment.has("MAKELEVEL") || runsBuildTool(commands))) {
      answer.accept(inEnvironment.map(option -> reason(option) + ", and is in its environment"));
      return;
    }
    NativeOptions search = new NativeOptions(caller, answer);
    search.addFiles(commands, searchIndirect);
    search.readNext();
  }

  private static boolean runsBuildTool(List<List<String>> commands) {
    return new TypeGuess(commands).compiler().isPresent()
        || commands.stream()
            .flatMap(List::stream)
            .anyMatch(word -> BUILD_TOOL.matcher(word).matches());
  }

  private void addFiles(List<List<String>> commands, boolean includeScripts) {
    String directory = ".";
    for (List<String> all : commands) {
      List<String> words = all.subList(TypeGuess.commandStart(all), all.size());
      for (int i = 0; i < words.size(); i++) {
        String word = words.get(i);
        String previousWord = i == 0 ? "" : words.get(i - 1);
        if (i == 1 && previousWord.equals("cd")) {
          directory = Paths.resolve(new Bytes(directory), new Bytes(word)).latin1();
        } else if (word.startsWith("@") && new TypeGuess(List.of(words)).compiler().isPresent()) {
          pendingFiles.add(new FileToSearch(directory, word.substring(1), true));
        } else if (previousWord.equals("cmake_link_script")
            || (i > 0
                && words.get(0).equals("cat")
                && new TypeGuess(commands).compiler().isPresent())
            || (includeScripts
                && (i == 0
                    ? mayBeScript(word)
                    : i == 1 && SHELL.matcher(previousWord).matches()))) {
          pendingFiles.add(new FileToSearch(directory, word, false));
        }
      }
    }
  }

  private static boolean mayBeScript(String word) {
    return (word.indexOf('/') >= 0 || word.indexOf('.') > 0)
        && !SYSTEM_PROGRAM.matcher(word).matches();
  }

  private void readNext() {
    FileToSearch file = pendingFiles.poll();
    if (file == null) {
      answer.accept(Optional.empty());
    } else if (++filesRead > MAX_FILES || file.path().latin1().length() > Paths.MAX_BYTES) {
      handleUnreadable(file);
    } else {
      CallerFiles.read(
          caller,
          file.path(),
          text ->
              text.ifPresentOrElse(found -> searchText(file, found), () -> handleUnreadable(file)));
    }
  }

  private void searchText(FileToSearch file, String text) {
    Optional<String> option = optionIn(text);
    if (option.isPresent()) {
      answer.accept(Optional.of(reason(option.get()) + ", and is in " + quote(file.name)));
      return;
    }
    if (file.responseFile) {
      Stream.of(text.split("[\\s'\"]+"))
          .filter(word -> word.startsWith("@"))
          .limit(MAX_FILES)
          .forEach(
              word -> pendingFiles.add(new FileToSearch(file.directory, word.substring(1), true)));
    }
    readNext();
  }

  private void handleUnreadable(FileToSearch file) {
    if (file.responseFile) {
      answer.accept(
          Optional.of(
              "its options in "
                  + quote(file.name)
                  + " cannot be read, and may be for this host's CPU"));
    } else {
      pendingFiles.removeIf(other -> filesRead > MAX_FILES && !other.responseFile);
      readNext();
    }
  }

  private static Optional<String> optionIn(String text) {
    Matcher option =
        text.contains("native") || text.contains("-xH") || text.contains("-xhost")
            ? NATIVE_OPTION.matcher(text)
            : null;
    if (option == null || !option.find()) {
      return Optional.empty();
    }
    int start = option.start();
    while (start > 0
        && (Character.isLetter(text.charAt(start - 1)) || text.charAt(start - 1) == '-')) {
      start--;
    }
    return Optional.of(text.substring(start, option.end()));
  }

  private static String reason(String option) {
    return quote(option) + " is for this host's CPU";
  }

  private static String quote(String word) {
    return Text.quote(new Bytes(word).toString());
  }
}
