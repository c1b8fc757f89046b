package org.jobd.jsh.cli.jsh;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.cc.Ccache;
import org.jobd.jsh.make.RecipeContext;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** Decides whether a job that works in its caller's directory may run in a view. */
public final class ViewChoice {
  /** These talk to a daemon or update a shared cache, so they would always leave their view. */
  private static final Set<String> WRAPPERS =
      Set.of("jsh", "jobctl", "ccache", "sccache", "distcc", "icecc");

  private ViewChoice() {}

  /**
   * Returns whether the job may have a view.
   *
   * @param isRecipe make has started it
   */
  static boolean allows(
      JshOptions options, Invocation invocation, CommandForm form, String type, boolean isRecipe) {
    Environment environment = invocation.environment();
    Optional<Boolean> setting = setting(environment);
    if (options.has(JshOptions.Flag.VIEW) || options.has(JshOptions.Flag.NO_VIEW)) {
      return options.has(JshOptions.Flag.VIEW);
    } else if (setting.isPresent()) {
      return setting.get();
    }
    boolean isBuildStep = JobTypes.isBuildStep(type);
    if (hasUnnamedInputs(invocation, form)) {
      return true;
    } else if (!isRecipe
        && !isBuildStep
        && options.type().isEmpty()
        && !environment.has("JSH_TYPE")) {
      return false; // Its type has been guessed, so it calls no compiler.
    }
    TypeGuess commands = new TypeGuess(form.commands());
    // With one host named, any other command uses that host's own files and programs.
    return !commands.calls(WRAPPERS)
        && (isRecipe || (isBuildStep && options.hosts().size() != 1) || commands.isToolCall());
  }

  /** Returns what JSH_VIEW says, if it is set. */
  public static Optional<Boolean> setting(Environment environment) {
    Bytes setting = environment.get("JSH_VIEW");
    if (!setting.isEmpty() && !setting.is("yes") && !setting.is("no")) {
      throw new UsageException(
          "JSH_VIEW is " + Text.quote(setting.toString()) + "; set it to yes or no, or unset it");
    }
    return setting.isEmpty() ? Optional.empty() : Optional.of(setting.is("yes"));
  }

  /**
   * Returns whether the command is a compiler's call from cargo or ccache. Neither says what the
   * compiler will read, and ccache would keep a wrong result for good.
   */
  static boolean hasUnnamedInputs(Invocation invocation, CommandForm form) {
    return form instanceof CommandForm.Words
        && (form.summary().get(0).basename().is("rustc")
            || Ccache.isCaller(invocation.environment()));
  }

  /**
   * Returns whether the job should have a view even on a host that sees the directories that are
   * checked for it. Ninja does not say what a command reads, so only a plain call of a compiler or
   * linker is trusted to name it all.
   */
  static boolean isPreferred(Invocation invocation, CommandForm form, RecipeContext context) {
    if (!context.isFromNinja()) {
      return hasUnnamedInputs(invocation, form);
    }
    Bytes directory = invocation.directory().path();
    List<List<String>> commands = form.commands();
    return commands.stream().flatMap(List::stream).anyMatch(word -> word.startsWith("@"))
        || (new TypeGuess(commands).isToolCall()
            ? context.hasUncheckedDirectories(directory)
            : !context.directoriesToCheck(directory).isEmpty());
  }
}
