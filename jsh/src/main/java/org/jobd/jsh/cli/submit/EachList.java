package org.jobd.jsh.cli.submit;

import java.util.List;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;

/** The list that {@code submit --each} makes an array of. */
public final class EachList {
  private EachList() {}

  /**
   * Returns the job for a list. Blank lines do not count, nor do blanks around a line.
   *
   * @param command the command that gets each line as an argument; empty if the lines are commands
   */
  public static JobInput job(
      Bytes name,
      String content,
      List<Bytes> command,
      FirstWord firstWord,
      SubmitOptions commandLine) {
    List<Bytes> lines =
        TextFiles.lines(name, content)
            .map(String::trim)
            .filter(line -> !line.isEmpty() && !(command.isEmpty() && line.startsWith("#")))
            .map(Bytes::new)
            .toList();
    if (lines.isEmpty() || lines.size() > ArraySpec.MAX_TASKS) {
      throw new UsageException(
          lines.isEmpty()
              ? name + " has no lines; write one for each task"
              : name + " is over the limit of 100,000 lines; submit it in parts");
    }
    if (commandLine.has("--array") || commandLine.flag("--all")) {
      throw new UsageException("--each runs one task a line; leave out --array and --all");
    }
    commandLine.add("--array", "1-" + lines.size());
    return command.isEmpty()
        ? new JobInput(List.of(name), FirstWord.PROGRAM, commandLine, new JobInput.EachLine(lines))
        : new JobInput(command, firstWord, commandLine, new JobInput.EachArgument(lines));
  }
}
