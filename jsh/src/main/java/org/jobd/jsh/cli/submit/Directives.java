package org.jobd.jsh.cli.submit;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.shell.ShellLexer;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** The {@code #JSH} and {@code #SBATCH} lines before a script's first command. */
final class Directives {
  private static final int MAX_BYTES = 64 << 10;
  private static final Pattern DIRECTIVE =
      Pattern.compile("#(JSH|SBATCH)([ \t].*|-.*|)", Pattern.DOTALL);

  final SubmitOptions options = new SubmitOptions();
  final List<String> warnings = new ArrayList<>();
  final Sbatch sbatch;
  boolean hasSbatchLines;

  /**
   * Parses the directives of a script.
   *
   * @throws UsageException with the script's name and the line number in its message
   */
  Directives(String name, Bytes script, Sbatch.FileNameValues names) {
    sbatch = new Sbatch(options, names, warnings);
    CommandLine parser = null;
    int lineNumber = 0;
    int bytes = 0;
    for (Iterator<String> lines = script.latin1().lines().iterator(); lines.hasNext(); ) {
      String line = lines.next().strip();
      String location = name + ":" + ++lineNumber + ": ";
      if (!line.isEmpty() && !line.startsWith("#")) {
        return;
      }
      Matcher directive = DIRECTIVE.matcher(line);
      if (!directive.matches()) {
        continue;
      }
      try {
        if ((bytes += line.length()) > MAX_BYTES) {
          throw new UsageException("the directives are over the limit of 64 KiB; use fewer");
        }
        List<String> words = words(directive.group(2));
        if (directive.group(1).equals("SBATCH")) {
          hasSbatchLines = true;
          sbatch.read(words, location);
        } else {
          parser = parser != null ? parser : Parsers.create(new SubmitOptions.SubmitOptionFields());
          options.add(SubmitOptions.of(parser.parseArgs(words.toArray(String[]::new))));
        }
      } catch (ParameterException e) {
        throw new UsageException(
            location
                + Text.shorten(new Bytes(String.valueOf(e.getMessage())).toString(), 300)
                + "; see `jobctl submit --help`");
      } catch (UsageException e) {
        throw new UsageException(location + e.getMessage());
      }
    }
  }

  /** Splits a line into words as sh does, with quotes and comments, but expands nothing. */
  static List<String> words(String line) {
    List<ShellLexer.Word> words =
        ShellLexer.split(line).stream().takeWhile(word -> !word.source().startsWith("#")).toList();
    if (!words.stream().allMatch(ShellLexer.Word::quotesClosed)) {
      throw new UsageException("a quote is not closed; close it on this line");
    }
    if (line.indexOf('\0') >= 0) {
      throw new UsageException("this line holds a NUL; remove it");
    }
    return words.stream().map(ShellLexer.Word::text).toList();
  }
}
