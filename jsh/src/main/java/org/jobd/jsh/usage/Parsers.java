package org.jobd.jsh.usage;

import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.text.Bytes;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** Helpers that all the picocli commands share. */
public final class Parsers {
  private Parsers() {}

  /** Returns a parser that does not expand argument files and prints no colour. */
  public static CommandLine create(Object command) {
    return new CommandLine(command)
        .setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setUsageHelpWidth(96)
        .setColorScheme(CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF));
  }

  /** Returns the help or version text, if the arguments ask for it at any level of subcommand. */
  public static Optional<String> help(ParseResult parsed) {
    for (CommandLine level : parsed.asCommandLineList()) {
      if (level.isUsageHelpRequested()) {
        return Optional.of(level.getUsageMessage());
      }
      if (level.isVersionHelpRequested()) {
        return Optional.of(parsed.commandSpec().name() + " " + version() + "\n");
      }
    }
    return Optional.empty();
  }

  public static String version() {
    return Objects.requireNonNullElse(
        Parsers.class.getPackage().getImplementationVersion(), "unpackaged");
  }

  /** Reads an argument that names a job. */
  public static JobId jobId(String argument, Set<String> listedHosts) {
    try {
      return JobId.parse(new Bytes(argument).toString(), listedHosts);
    } catch (IllegalArgumentException e) {
      throw new UsageException(String.valueOf(e.getMessage()));
    }
  }

  /** Returns one line that says what is wrong and points to the command's help. */
  public static String errorMessage(ParameterException e) {
    return e.getMessage()
        + "; see `"
        + e.getCommandLine().getCommandSpec().qualifiedName()
        + " --help`";
  }
}
