package org.jobd.jsh.shell;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** The command that follows jsh's options: either a program's words or arguments for the shell. */
public sealed interface CommandForm {
  /** Returns the command much as it was typed, for listings. */
  List<Bytes> summary();

  /** Returns the simple commands in this command, for guessing its job type. */
  default List<List<String>> commands() {
    return List.of(summary().stream().limit(1000).map(Bytes::latin1).toList());
  }

  /** Returns the summary as one short line. */
  default String name() {
    int maxLength = 200;
    StringBuilder name = new StringBuilder();
    for (Iterator<Bytes> words = summary().iterator();
        words.hasNext() && name.length() <= maxLength; ) {
      String word = words.next().latin1();
      name.append(name.isEmpty() ? "" : " ")
          .append(word, 0, Math.min(word.length(), 4 * maxLength));
    }
    return Text.shorten(new Bytes(name.toString()).toString(), maxLength);
  }

  Program program(Bytes shell, Environment environment);

  /** A program and its arguments, or a script and its arguments. */
  record Words(List<Bytes> summary) implements CommandForm {
    @Override
    public Program program(Bytes shell, Environment environment) {
      return new Program(summary, environment, shell);
    }
  }

  /**
   * Arguments for the shell.
   *
   * @param hasLine whether the flags include -c, so that the first operand is a shell line and not
   *     a script's name
   */
  record Shell(List<Bytes> flags, List<Bytes> operands, boolean hasLine) implements CommandForm {
    private static final String FLAG_LETTERS = "abcefhiklmnoprstuvxBCEHIOPTV";

    /** The long options of bash that makefiles put in .SHELLFLAGS. */
    private static final Set<String> LONG_FLAGS =
        Set.of("--login", "--noprofile", "--norc", "--posix");

    public static Shell of(List<Bytes> words) {
      boolean hasLine = false;
      int count = 0;
      while (count < words.size() && isFlag(words.get(count))) {
        String flag = words.get(count++).latin1();
        if (flag.equals("--")) {
          break;
        }
        for (int i = 1; i < flag.length() && !LONG_FLAGS.contains(flag); i++) {
          char letter = flag.charAt(i);
          if (FLAG_LETTERS.indexOf(letter) < 0) {
            throw new UsageException(
                "unknown option " + Text.quote(new Bytes(flag).toString()) + "; see `jsh --help`");
          }
          hasLine |= letter == 'c';
          count += letter == 'o' || letter == 'O' ? 1 : 0;
        }
      }
      count = Math.min(count, words.size());
      if (hasLine && count == words.size()) {
        throw new UsageException("-c needs a line to run; see `jsh --help`");
      }
      return new Shell(words.subList(0, count), words.subList(count, words.size()), hasLine);
    }

    public static Shell ofLine(Bytes line) {
      return new Shell(List.of(new Bytes("-c")), List.of(line), true);
    }

    @Override
    public List<List<String>> commands() {
      return hasLine ? ShellLine.commands(line().latin1()) : CommandForm.super.commands();
    }

    public Bytes line() {
      return operands.get(0);
    }

    public Shell withLine(Bytes line) {
      List<Bytes> changed = new ArrayList<>(operands);
      changed.set(0, line);
      return new Shell(flags, changed, true);
    }

    @Override
    public List<Bytes> summary() {
      return operands;
    }

    @Override
    public Program program(Bytes shell, Environment environment) {
      List<Bytes> argv = new ArrayList<>();
      argv.add(shell);
      argv.addAll(flags);
      argv.addAll(operands);
      return new Program(argv, environment, Bytes.EMPTY);
    }
  }

  static CommandForm of(List<Bytes> words) {
    boolean afterDoubleDash = !words.isEmpty() && words.get(0).is("--");
    List<Bytes> command = afterDoubleDash ? words.subList(1, words.size()) : words;
    if (command.isEmpty()) {
      throw new UsageException("no command given; see `jsh --help`");
    }
    if (!afterDoubleDash && isFlag(command.get(0))) {
      return Shell.of(command);
    }
    return withoutShellFlags(command);
  }

  /** Parses a command that does not start with flags for the shell. */
  static CommandForm withoutShellFlags(List<Bytes> command) {
    return command.size() == 1 && hasShellSyntax(command.get(0))
        ? Shell.ofLine(command.get(0))
        : new Words(command);
  }

  static boolean isFlag(Bytes word) {
    String text = word.latin1();
    return text.length() > 1 && (text.charAt(0) == '-' || text.charAt(0) == '+');
  }

  private static boolean hasShellSyntax(Bytes word) {
    return word.latin1().chars().anyMatch(c -> " \t\n|&;<>()$`\\\"'*?[#~=".indexOf(c) >= 0);
  }
}
