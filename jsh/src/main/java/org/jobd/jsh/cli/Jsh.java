package org.jobd.jsh.cli;

import java.util.Iterator;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.JobTypes;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Text;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** Decides what one call of jsh means: help, a program to become, or a job. */
final class Jsh {
  private static final Bytes DEFAULT_SHELL = new Bytes("/bin/sh");
  private static final int NAME_LENGTH = 200;

  private final JshParser parser = new JshParser();

  void run(Invocation invocation, Caller caller) {
    try {
      // Called as sh, it stands in for one, and has no options of its own.
      if (invocation.name().equals("sh")) {
        start(invocation, JshOptions.NONE, CommandForm.Shell.of(invocation.arguments()), caller);
        return;
      }
      JshParser.Parsed parsed = parser.parse(invocation.arguments());
      Optional<String> help = parsed.options().help();
      if (help.isPresent()) {
        caller.out(help.get());
        caller.exit(0);
      } else {
        start(invocation, parsed.options(), form(parsed), caller);
      }
    } catch (UsageException e) {
      caller.complain("jsh", String.valueOf(e.getMessage()));
      caller.exit(Caller.FAILURE);
    }
  }

  private static CommandForm form(JshParser.Parsed parsed) {
    CommandForm form = CommandForm.of(parsed.command());
    if (parsed.options().noStdin()
        && CommandForm.isFlag(parsed.command().get(0))
        && !parsed.command().get(0).is("--")) {
      throw new UsageException(
          "-n before sh's flags could mean \"do not run\"; for no stdin use </dev/null");
    }
    return form;
  }

  private static void start(
      Invocation invocation, JshOptions options, CommandForm typed, Caller caller) {
    Environment environment = invocation.environment();
    Bytes shell = either(options.shell(), either(environment.get("JSH_SHELL"), DEFAULT_SHELL));
    String type =
        options.type().isEmpty() ? environment.get("JSH_TYPE").toString() : options.type();
    Recipe recipe = Recipe.of(invocation, typed);
    CommandForm form =
        recipe != null && shell.equals(DEFAULT_SHELL) ? recipe.asMakeWouldRunIt() : typed;

    Bytes directory = directory(invocation, options);
    if (!options.directory().isEmpty()) {
      environment = environment.with("PWD", directory);
    }
    boolean refuseScripts = options.noStdin() && form instanceof CommandForm.Words;
    Program program = form.program(refuseScripts ? Program.REFUSE_SCRIPTS : shell, environment);

    boolean nested = environment.has("JOBD_JOB");
    String why = whyInPlace(type, nested, options, recipe);
    if (why != null) {
      if (options.verbose()) {
        caller.complain("jsh", "running in place: " + why);
      }
      caller.exec(new ToLauncher.Exec(program, options.directory(), options.noStdin()));
      return;
    }
    if (directory.isEmpty()) {
      throw new UsageException(
          "the current directory is gone; change to another, or name one with -C");
    }
    Needs needs =
        new Needs(
            type.isEmpty() ? JobTypes.DEFAULT : type, hosts(options, environment), nested ? 0 : 1);
    Launch launch =
        new Launch(
            program.withEnvironment(MakeFlags.withoutHandles(environment)),
            directory,
            invocation.umask(),
            invocation.ignoredSignals(),
            streams(invocation.stdio(), options.noStdin()));
    caller.run(new Request(name(typed), needs, launch, options.verbose()));
  }

  private static @Nullable String whyInPlace(
      String type, boolean nested, JshOptions options, @Nullable Recipe recipe) {
    if (type.equals(JobTypes.LOCAL)) {
      return "its type is local";
    }
    if (recipe != null && recipe.isRecursive()) {
      return "it is a recursive make";
    }
    if (!options.hosts().isEmpty()) {
      return null;
    }
    if (nested) {
      return "it is inside a job";
    }
    return recipe != null && recipe.isShellFunction() ? "it is a $(shell) call" : null;
  }

  private static Set<String> hosts(JshOptions options, Environment environment) {
    Bytes pattern = environment.get("JSH_HOSTS");
    return options.hosts().isEmpty() && !pattern.isEmpty()
        ? JshOptions.hosts("JSH_HOSTS", pattern)
        : options.hosts();
  }

  private static Bytes directory(Invocation invocation, JshOptions options) {
    String here = invocation.directory().latin1();
    String named = options.directory().latin1();
    if (named.startsWith("/")) {
      return options.directory();
    }
    return named.isEmpty() || here.isEmpty()
        ? invocation.directory()
        : new Bytes((here.equals("/") ? "" : here) + "/" + named);
  }

  private static Launch.Streams streams(Invocation.Stdio stdio, boolean noStdin) {
    Launch.Plumbing stdin =
        noStdin || stdio.stdin() == Invocation.FileKind.DEV_NULL
            ? Launch.Plumbing.DEV_NULL
            : plumbing(stdio.stdin());
    Launch.Plumbing stdout = plumbing(stdio.stdout());
    boolean merged = stdio.merged() && stdout == Launch.Plumbing.PIPE;
    return new Launch.Streams(
        stdin, stdout, merged ? Launch.Plumbing.SAME_AS_STDOUT : plumbing(stdio.stderr()));
  }

  private static Launch.Plumbing plumbing(Invocation.FileKind kind) {
    return kind == Invocation.FileKind.CLOSED ? Launch.Plumbing.CLOSED : Launch.Plumbing.PIPE;
  }

  private static String name(CommandForm form) {
    StringBuilder name = new StringBuilder();
    for (Iterator<Bytes> words = form.summary().iterator();
        words.hasNext() && name.length() <= NAME_LENGTH; ) {
      String word = words.next().latin1();
      name.append(name.isEmpty() ? "" : " ")
          .append(word, 0, Math.min(word.length(), 4 * NAME_LENGTH));
    }
    return Text.shorten(new Bytes(name.toString()).toString(), NAME_LENGTH);
  }

  private static Bytes either(Bytes first, Bytes second) {
    return first.isEmpty() ? second : first;
  }
}
