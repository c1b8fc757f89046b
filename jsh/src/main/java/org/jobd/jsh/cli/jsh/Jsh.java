package org.jobd.jsh.cli.jsh;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Hosts;
import org.jobd.jsh.cc.Ccache;
import org.jobd.jsh.cc.CompileInterception;
import org.jobd.jsh.make.PlusLines;
import org.jobd.jsh.make.RecipeContext;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.ToLauncher;

/** The entry point of jsh, which dispatches on the name that jsh was invoked by. */
public final class Jsh {
  private final JshParser parser = new JshParser();
  private final JshCall.Lookups lookups = new JshCall.Lookups(new PlusLines(), new Ccache());

  public void run(Invocation invocation, Hosts cluster, Caller caller) {
    reportingUsageErrors(caller, () -> dispatch(invocation, cluster, caller));
  }

  private void dispatch(Invocation invocation, Hosts cluster, Caller caller) {
    List<Bytes> words = invocation.arguments();
    switch (invocation.name()) {
      // Under this name jsh stands in for a shell, and has no options of its own.
      case "sh" ->
          new JshCall(invocation, JshOptions.NONE, CommandForm.Shell.of(words), RecipeContext.NONE)
              .execute(cluster, caller, lookups);
      case "jsh-recipe" -> recipeCall(invocation, words).execute(cluster, caller, lookups);
      case "jsh-ninja" -> ninjaCall(invocation, words).execute(cluster, caller, lookups);
      // For programs that accept the path of an rsh, but cannot pass it options.
      case "jsh-rsh" ->
          rshCall(invocation, JshOptions.NONE.with(JshOptions.Flag.RSH), words)
              .execute(cluster, caller, lookups);
      case "jsh-cc" -> runInterceptedCompiler(invocation, words, cluster, caller);
      default -> runCommandLine(invocation, cluster, caller);
    }
  }

  /** Runs one step of a call. On a usage error, prints the message and ends the call. */
  static void reportingUsageErrors(Caller caller, Runnable step) {
    try {
      step.run();
    } catch (UsageException e) {
      caller.printError("jsh", String.valueOf(e.getMessage()));
      caller.exit(Caller.FAILURE);
    }
  }

  /** jsh-tramp passes on what make would have run: the makefile's shell, its flags and the line. */
  private static JshCall recipeCall(Invocation invocation, List<Bytes> words) {
    if (words.size() < 2) {
      throw new UsageException("jsh-recipe is a part of jmake; run that instead");
    }
    int last = words.size() - 1;
    CommandForm form =
        new CommandForm.Shell(words.subList(1, last), words.subList(last, last + 1), true);
    return new JshCall(
        invocation,
        JshOptions.NONE.withShell(words.get(0)),
        form,
        RecipeContext.of(invocation.environment()));
  }

  /** jsh-ninja.so passes on the pool of the command, {@code console} or another, and its line. */
  private static JshCall ninjaCall(Invocation invocation, List<Bytes> words) {
    if (words.size() != 2) {
      throw new UsageException("jsh-ninja is a part of jmake; run that instead");
    }
    CommandForm.Shell form = CommandForm.Shell.ofLine(words.get(1));
    return new JshCall(
        invocation,
        JshOptions.NONE.withShell(JshOptions.DEFAULT_SHELL),
        form,
        RecipeContext.ofNinja(form, words.get(0).is("console"), invocation.environment()));
  }

  /** Runs a compiler call that {@link CompileInterception} has redirected to jsh-cc. */
  private void runInterceptedCompiler(
      Invocation invocation, List<Bytes> words, Hosts cluster, Caller caller) {
    if (words.isEmpty()) {
      throw new UsageException("jsh-cc is a part of jmake; run that instead");
    }
    Invocation original = invocation.with(CompileInterception.undo(invocation.environment()));
    if (words.contains(new Bytes("-c"))
        && invocation.environment().has(CompileInterception.OPTIONS_VARIABLE)) {
      JshOptions options =
          parser
              .parse(
                  Bytes.list(
                      invocation
                          .environment()
                          .get(CompileInterception.OPTIONS_VARIABLE)
                          .toString()
                          .split(" ")))
              .options();
      new JshCall(original, options, new CommandForm.Words(words), RecipeContext.NONE)
          .execute(cluster, caller, lookups);
    } else {
      caller.exec(
          new ToLauncher.Exec(
              new Program(words, original.environment(), Bytes.EMPTY), Bytes.EMPTY, false));
    }
  }

  private void runCommandLine(Invocation invocation, Hosts cluster, Caller caller) {
    JshParser.Parsed parsed = parser.parse(invocation.arguments());
    JshOptions options = parsed.options();
    if (options.help().isPresent()) {
      caller.out(options.help().get());
      caller.exit(0);
    } else if (options.has(JshOptions.Flag.RSH)) {
      rshCall(invocation, options, parsed.command()).execute(cluster, caller, lookups);
    } else {
      CommandForm form = CommandForm.of(parsed.command());
      Bytes first = parsed.command().get(0);
      if (options.has(JshOptions.Flag.NO_STDIN) && CommandForm.isFlag(first) && !first.is("--")) {
        throw new UsageException(
            "-n before sh's flags could mean \"do not run\"; for no stdin use </dev/null");
      }
      new JshCall(invocation, options, form, RecipeContext.NONE).execute(cluster, caller, lookups);
    }
  }

  /**
   * Parses {@code [-l USER] [USER@]HOST [-l USER] [-n] WORD...}, and joins the words into a line.
   */
  private static JshCall rshCall(
      Invocation invocation, JshOptions givenOptions, List<Bytes> command) {
    JshOptions options = givenOptions;
    Deque<Bytes> words = new ArrayDeque<>(command);
    String host = "";
    String user = "";
    while (!words.isEmpty()
        && (host.isEmpty()
            || words.element().is("-l")
            || words.element().is("-n")
            || words.element().is("--"))) {
      String word = words.remove().toString();
      if (word.equals("-l")) {
        user = String.valueOf(words.poll());
      } else if (word.equals("-n")) {
        options = options.with(JshOptions.Flag.NO_STDIN);
      } else if (!word.equals("--")) {
        host = word.substring(word.indexOf('@') + 1);
        user = word.contains("@") ? word.substring(0, word.indexOf('@')) : user;
      }
    }
    Set<String> hosts = host.isEmpty() ? Set.of() : JshOptions.hosts("--rsh", Bytes.of(host));
    if (hosts.size() != 1 || words.isEmpty()) {
      throw new UsageException("--rsh needs one host and a command; see `jsh --help`");
    }
    Bytes line = new Bytes(words.stream().map(Bytes::latin1).collect(joining(" ")));
    return new JshCall(
        invocation,
        options.withHosts(hosts).withUser(user),
        CommandForm.Shell.ofLine(line),
        RecipeContext.NONE);
  }
}
