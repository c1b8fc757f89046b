package org.jobd.jsh.cli.jsh;

import java.util.Set;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** Decides whether a job that works in its caller's directory may run in a view. */
final class ViewChoice {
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
      JshOptions options,
      Environment environment,
      CommandForm form,
      String type,
      boolean isRecipe) {
    Bytes setting = environment.get("JSH_VIEW");
    if (!setting.isEmpty() && !setting.is("yes") && !setting.is("no")) {
      throw new UsageException(
          "JSH_VIEW is " + Text.quote(setting.toString()) + "; set it to yes or no, or unset it");
    }
    if (options.has(JshOptions.Flag.VIEW) || options.has(JshOptions.Flag.NO_VIEW)) {
      return options.has(JshOptions.Flag.VIEW);
    } else if (!setting.isEmpty()) {
      return setting.is("yes");
    }
    boolean isBuildStep = type.equals(JobTypes.GCC) || type.equals(JobTypes.LINK);
    if (!form.summary().isEmpty() && form.summary().get(0).basename().is("rustc")) {
      return true; // It has no -c, so its type is not a compile's.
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
}
