package org.jobd.jsh.make;

import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.ShellLine;
import org.jobd.jsh.text.Bytes;

/**
 * Keeps jsh.mk in the MAKEFILES of a sub-make, even if the parent make sets that variable itself.
 */
public final class SubMake {
  private static final String ASSIGNMENT = "MAKEFILES=";
  private static final Pattern CLEARS_MAKEFILES =
      Pattern.compile(
          "\\b(unset|-u)\\s[^;&|]*\\bMAKEFILES\\b|-u\\s*MAKEFILES\\b|\\benv\\s+(-i|-|--ignore-environment)\\s");

  private final String jshMkPath;

  public SubMake(Bytes jshMkPath) {
    this.jshMkPath = jshMkPath.latin1();
  }

  public Environment patchEnvironment(Environment environment) {
    String files = environment.get("MAKEFILES").latin1();
    return files.contains("/jsh.mk")
        ? environment
        : environment.with("MAKEFILES", new Bytes((jshMkPath + " " + files).strip()));
  }

  /** Returns the line with jsh.mk at the start of each value that the line assigns to MAKEFILES. */
  public CommandForm.Shell patchLine(CommandForm.Shell form) {
    StringBuilder changed = new StringBuilder(form.line().latin1());
    for (int start : assignmentOffsets(form.line().latin1())) {
      changed.insert(start + ASSIGNMENT.length(), "'" + jshMkPath + " '");
    }
    return form.withLine(new Bytes(changed.toString()));
  }

  /** Returns whether the line may drop jsh.mk from MAKEFILES in a way that cannot be repaired. */
  public static boolean mayDropJshMk(CommandForm.Shell form) {
    String line = form.line().latin1();
    return CLEARS_MAKEFILES.matcher(line).find()
        || Pattern.compile("\\b" + ASSIGNMENT).matcher(line).results().count()
            > assignmentOffsets(line).size();
  }

  /** Returns the offsets of the line's certain assignments to MAKEFILES, in descending order. */
  private static List<Integer> assignmentOffsets(String line) {
    return !line.contains(ASSIGNMENT) || line.contains("<<")
        ? List.of()
        : ShellLine.parse(line).stream()
            .filter(ShellLine.SimpleCommand::topLevel)
            .flatMap(command -> command.wordOffsets().stream())
            .filter(start -> line.startsWith(ASSIGNMENT, start))
            .sorted(Comparator.reverseOrder())
            .toList();
  }
}
