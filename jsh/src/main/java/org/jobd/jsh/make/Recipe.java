package org.jobd.jsh.make;

import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.ShellLexer;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jspecify.annotations.Nullable;

/** A line that make or Ninja has handed to jsh, which is acting as its shell. */
public record Recipe(Invocation invocation, CommandForm.Shell form, RecipeContext context) {
  private static final Pattern MAKE_NAME = Pattern.compile("(g|gnu|re)?make([-._0-9].*)?");

  /** make passes a line to the shell if any of these characters is outside single quotes. */
  private static final String SHELL_CHARACTERS = "#;\"*?[]&|<>(){}$`^~!\n";

  /** make also passes a line to the shell if its first word is one of these. */
  private static final Set<String> SHELL_WORDS =
      Set.of(
          (". : alias bg break case cd command continue eval exec exit export fc fg for getopts"
                  + " hash if jobs login logout read readonly return set shift test times trap"
                  + " type ulimit umask unalias unset wait while")
              .split(" "));

  /** Returns null unless the caller is make or Ninja, and the command is a shell line. */
  public static @Nullable Recipe of(
      Invocation invocation, CommandForm command, RecipeContext context) {
    return command instanceof CommandForm.Shell form
            && form.hasLine()
            && (!context.equals(RecipeContext.NONE)
                || MAKE_NAME.matcher(invocation.parentName().latin1()).matches())
        ? new Recipe(invocation, form, context)
        : null;
  }

  /** Returns whether this is a {@code $(shell)} call, the only case in which make reads stdout. */
  public boolean isShellFunction() {
    return invocation.stdio().captured() && !context.isFromNinja();
  }

  /**
   * Returns whether the line runs a sub-make. make leaves its jobserver's pipe open only for
   * recursive lines. If there is no pipe, as with -j1 or a fifo, only the line's text can tell.
   */
  public boolean isRecursive() {
    if (context.isFromNinja()) {
      TypeGuess commands = new TypeGuess(form.commands());
      return !commands.isToolCall() && (commands.mentions("make") || commands.mentions("gmake"));
    }
    return MakeFlags.jobserver(invocation.environment())
        .map(this::isOpen)
        .orElseGet(this::mentionsMake);
  }

  /** Returns whether {@link #isRecursive} would miss a {@code +} in front of the line. */
  public boolean cannotDetectPlus() {
    return !context.isFromNinja() && MakeFlags.jobserver(invocation.environment()).isEmpty();
  }

  /** Returns whether the line runs a tool that starts a local process for each jobserver token. */
  public boolean spendsTokensHere() {
    return form.line().latin1().contains("-flto")
        || new TypeGuess(form.commands()).mentions("cargo");
  }

  /** Returns whether the line starts a Ninja whose commands jmake can spread too. */
  public boolean startsNinja() {
    String line = form.line().latin1();
    return context.source() != RecipeContext.Source.UNKNOWN
        && (line.contains("ninja") || line.contains("--build") || line.contains("meson"))
        && form.commands().stream().anyMatch(Ninja::isStartedBy);
  }

  /**
   * Returns the environment for a line that starts Ninja. Under make 4.4, Ninja is offered make's
   * jobserver by name, which is the only way that it accepts one. Otherwise it gets make's -j.
   */
  public Environment forNinja(Environment environment) {
    Environment own = invocation.environment();
    Bytes libexec = Paths.dirname(invocation.argv().get(0));
    if (context.isFromNinja()) {
      return Ninja.withLibrary(environment, libexec, Ninja.jobCount(own));
    }
    return own.get("JSH_FIFO").isEmpty()
        ? Ninja.withLibrary(environment, libexec, MakeFlags.jobCount(own))
        : Ninja.withLibrary(
            MakeFlags.withNamedJobserver(environment, own.get("JSH_MAKE_PID").latin1()),
            libexec,
            OptionalInt.empty());
  }

  private boolean isOpen(MakeFlags.Jobserver jobserver) {
    Long inode = invocation.pipes().get(jobserver.readFd());
    return inode != null && inode.equals(invocation.pipes().get(jobserver.writeFd()));
  }

  private boolean mentionsMake() {
    return containsWord(invocation.parentName().latin1()) || containsWord(context.make().latin1());
  }

  private boolean containsWord(String name) {
    String line = form.line().latin1();
    for (int at = name.isEmpty() ? -1 : line.indexOf(name);
        at >= 0;
        at = line.indexOf(name, at + 1)) {
      int end = at + name.length();
      if ((at == 0 || " \t\n;&|(`'\"/=".indexOf(line.charAt(at - 1)) >= 0)
          && (end == line.length() || " \t\n;&|)`'\"<>\\".indexOf(line.charAt(end)) >= 0)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns the words of a line that make would run without a shell, or null for any other line.
   * Running the words directly saves starting a shell, and matches make: {@code echo} is then
   * /bin/echo, which treats backslashes differently from the shell's. Ninja always starts a shell,
   * so of its lines only a compiler's call is run directly.
   */
  public @Nullable List<Bytes> simpleWords() {
    String line = form.line().latin1();
    boolean usualFlags =
        form.flags().size() == 1 && (form.flags().get(0).is("-c") || form.flags().get(0).is("-ec"));
    List<List<String>> commands = usualFlags && isSimple(line) ? form.commands() : List.of();
    return commands.size() == 1 && (!context.isFromNinja() || new TypeGuess(commands).isToolCall())
        ? commands.get(0).stream().map(Bytes::new).toList()
        : null;
  }

  private static boolean isSimple(String line) {
    List<ShellLexer.Word> words = ShellLexer.split(line);
    if (words.isEmpty() || words.stream().anyMatch(Recipe::needsShell)) {
      return false;
    }
    String first = words.get(0).source();
    return first.indexOf('=') < 0 && first.indexOf('\\') < 0 && !SHELL_WORDS.contains(first);
  }

  private static boolean needsShell(ShellLexer.Word word) {
    return !word.quotesClosed()
        || word.unprotected().chars().anyMatch(c -> SHELL_CHARACTERS.indexOf(c) >= 0);
  }
}
