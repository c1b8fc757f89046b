package org.jobd.jsh.cli;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Text;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** Parses jobctl's arguments, and hands over to the subcommand. */
final class Jobctl {
  static final int USAGE = 2;

  /**
   * One subcommand. Its fields are overwritten by the next call, so it must not read them later.
   */
  interface Subcommand {
    void run(Cluster cluster, Caller caller);
  }

  @Command(
      name = "jobctl",
      mixinStandardHelpOptions = true,
      description = "Look at the cluster and its jobs, and control its daemons.",
      subcommands = {
        HostsCommand.class,
        JobsCommand.class,
        SlotsCommand.class,
        ControlCommands.Drain.class,
        ControlCommands.Resume.class,
        ControlCommands.Reload.class
      })
  private static final class Top {}

  private final CommandLine parser = Parsers.create(new Top());

  void run(List<Bytes> arguments, Cluster cluster, Caller caller) {
    try {
      ParseResult parsed = parse(arguments);
      Optional<String> help = Parsers.help(parsed);
      if (help.isPresent()) {
        caller.out(help.get());
        caller.exit(0);
      } else if (parsed.hasSubcommand()) {
        ((Subcommand) parsed.subcommand().commandSpec().userObject()).run(cluster, caller);
      } else {
        throw new UsageException(
            "name a subcommand: " + String.join(", ", parser.getSubcommands().keySet()));
      }
    } catch (UsageException e) {
      caller.complain("jobctl", String.valueOf(e.getMessage()));
      caller.exit(USAGE);
    }
  }

  Optional<String> help(List<Bytes> arguments) {
    return Parsers.help(parse(arguments));
  }

  private ParseResult parse(List<Bytes> arguments) {
    try {
      return parser.parseArgs(arguments.stream().map(Bytes::toString).toArray(String[]::new));
    } catch (ParameterException e) {
      throw new UsageException(Text.shorten(Parsers.complaint(e), 500));
    }
  }
}
