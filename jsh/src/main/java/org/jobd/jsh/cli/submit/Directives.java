package org.jobd.jsh.cli.submit;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.shell.ShellLexer;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.JobOptions;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.usage.UsageException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/**
 * The {@code #JSH} and {@code #SBATCH} lines before a script's first command, followed by the
 * options of sbatch's own call.
 */
final class Directives {
  private static final int MAX_BYTES = 64 << 10;
  private static final Pattern DIRECTIVE =
      Pattern.compile("#(JSH|SBATCH)([ \t].*|-.*|)", Pattern.DOTALL);

  final SubmitOptions options = new SubmitOptions();
  final List<String> warnings = new ArrayList<>();
  final Sbatch sbatch;
  boolean hasSbatchLines;
  private @Nullable CommandLine parser;

  /**
   * Parses the directives of a job's script.
   *
   * @throws UsageException with the script's name and the line number in its message
   */
  Directives(JobInput input, Sbatch.FileNameValues names) {
    sbatch = new Sbatch(options, names, warnings, input.sbatchCall().isPresent());
    Optional<String> pbsLine = Optional.empty();
    int lineNumber = 0;
    int bytes = 0;
    for (Iterator<String> lines = input.script().latin1().lines().iterator(); lines.hasNext(); ) {
      String written = lines.next();
      String line = written.strip();
      String location = input.command().get(0) + ":" + ++lineNumber + ": ";
      if (!line.isEmpty() && !line.startsWith("#")) {
        break;
      }
      pbsLine = written.startsWith("#PBS") ? Optional.of(location) : pbsLine;
      Matcher directive = DIRECTIVE.matcher(line);
      // Slurm takes an indented line for a comment.
      if (directive.matches()
          && (input.sbatchCall().isEmpty()
              || !line.startsWith("#SBATCH")
              || written.startsWith("#"))) {
        if ((bytes += line.length()) > MAX_BYTES) {
          throw new UsageException(
              location + "the directives are over the limit of 64 KiB; use fewer");
        }
        read(directive.group(1), words(directive.group(2), location), location);
      }
    }
    input.sbatchCall().ifPresent(call -> call.options().all().forEach(sbatch::apply));
    if (input.sbatchCall().isPresent()
        && pbsLine.isPresent()
        && !sbatch.given().has("ignore-pbs")) {
      throw new UsageException(
          pbsLine.get()
              + "#PBS lines cannot be obeyed here; write them as #SBATCH, or give --ignore-pbs");
    }
  }

  private void read(String kind, List<String> words, String location) {
    if (kind.equals("SBATCH")) {
      hasSbatchLines = true;
      JobOptions.SBATCH.parse(words, Getopt.Operands.NONE, location).all().forEach(sbatch::apply);
      return;
    }
    try {
      parser = parser != null ? parser : Parsers.create(new SubmitOptions.SubmitOptionFields());
      options.add(SubmitOptions.of(parser.parseArgs(words.toArray(String[]::new))));
    } catch (ParameterException e) {
      throw new UsageException(
          location
              + Text.shorten(new Bytes(String.valueOf(e.getMessage())).toString(), 300)
              + "; see `jobctl submit --help`");
    } catch (UsageException e) {
      throw new UsageException(location + e.getMessage());
    }
  }

  /** Splits a line into words as sh does, with quotes and comments, but expands nothing. */
  private static List<String> words(String line, String location) {
    List<ShellLexer.Word> words =
        ShellLexer.split(line).stream().takeWhile(word -> !word.source().startsWith("#")).toList();
    if (!words.stream().allMatch(ShellLexer.Word::quotesClosed)) {
      throw new UsageException(location + "a quote is not closed; close it on this line");
    }
    if (line.indexOf('\0') >= 0) {
      throw new UsageException(location + "this line holds a NUL; remove it");
    }
    return words.stream().map(ShellLexer.Word::text).toList();
  }
}
