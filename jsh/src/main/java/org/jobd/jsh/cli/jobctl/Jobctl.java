package org.jobd.jsh.cli.jobctl;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The entry point of jobctl, which parses the arguments and runs the subcommand. */
public final class Jobctl {
  static final int EXIT_FAILED = 1;
  static final int EXIT_USAGE = 2;

  /**
   * One subcommand. The next call of jobctl overwrites the option fields, so a callback must not
   * read them. Arguments are decoded as Latin-1, with one character for each byte.
   */
  interface Subcommand {
    void run(Cluster cluster, Caller caller);
  }

  @Command(
      name = "jobctl",
      mixinStandardHelpOptions = true,
      description = "Look at the cluster, submit and manage jobs, and control daemons.",
      footer =
          "%nSlurm's sbatch, srun, squeue, sinfo, scancel, sacct and scontrol are subcommands too.",
      subcommands = {
        HostsCommand.class,
        DoctorCommand.class,
        ListCommands.Jobs.class,
        SlotsCommand.class,
        TopCommand.class,
        SubmitCommand.class,
        ShowCommand.class,
        WaitCommand.class,
        LogCommand.class,
        JobControlCommands.Cancel.class,
        JobControlCommands.Hold.class,
        JobControlCommands.Release.class,
        RetryCommand.class,
        ListCommands.History.class,
        ListCommands.Usage.class,
        ControlCommands.Drain.class,
        ControlCommands.Resume.class,
        ControlCommands.Reload.class
      })
  private static final class RootCommand {}

  private final CommandLine parser = Parsers.create(new RootCommand());

  public Jobctl() {
    requireNonNull(parser.getSubcommands().get("submit")).setStopAtPositional(true);
  }

  public void run(List<Bytes> arguments, Cluster cluster, Caller caller) {
    reportingUsageErrors(
        caller,
        () -> {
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
        });
  }

  /** Runs one step of a command. On a usage error, prints the message and ends the command. */
  static void reportingUsageErrors(Caller caller, Runnable step) {
    try {
      step.run();
    } catch (UsageException e) {
      caller.printError("jobctl", String.valueOf(e.getMessage()));
      caller.exit(EXIT_USAGE);
    }
  }

  static void fail(Caller caller, String message) {
    caller.printError("jobctl", message);
    caller.exit(EXIT_FAILED);
  }

  static String decodeUser(String argument) {
    return Text.shorten(new Bytes(argument).toString(), 200);
  }

  public Optional<String> help(List<Bytes> arguments) {
    return Parsers.help(parse(arguments));
  }

  private ParseResult parse(List<Bytes> arguments) {
    try {
      return parser.parseArgs(arguments.stream().map(Bytes::latin1).toArray(String[]::new));
    } catch (ParameterException e) {
      throw new UsageException(Text.shorten(new Bytes(Parsers.errorMessage(e)).toString(), 500));
    }
  }

  public CommandSpec spec() {
    return parser.getCommandSpec();
  }
}
