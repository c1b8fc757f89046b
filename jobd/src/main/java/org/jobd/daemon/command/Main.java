package org.jobd.daemon.command;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.config.SetupException;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.cli.Commands;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The entry point of the jobd command. */
@Command(
    name = "jobd",
    mixinStandardHelpOptions = true,
    description = "The daemon behind jsh: it runs on every host, and knows which is least busy.",
    subcommands = {
      InitCommand.class,
      CheckCommand.class,
      RunCommand.class,
      StartCommand.class,
      StopCommand.class,
      TrustCommand.class,
      PrepareCommand.class,
      EnlistCommand.class,
      UpCommand.class,
      DownCommand.class
    })
public final class Main {
  private static final int USAGE = 2;

  /** A subcommand of jobd. */
  interface Subcommand {
    /** Returns the exit status. */
    int run() throws SetupException, InterruptedException;
  }

  private Main() {}

  public static void main(String[] args) throws InterruptedException {
    System.exit(args.length > 2 && args[0].equals("offline") ? offline(args) : run(args));
  }

  /** Returns picocli's model of this command and its subcommands, for generating manuals. */
  public static CommandSpec spec() {
    return Parsers.create(new Main()).getCommandSpec();
  }

  /** Prints a line for each host that has failed, and returns the exit status. */
  static int reportFailures(Map<String, String> failures) {
    failures.forEach(
        (host, why) -> System.err.println("jobd: " + Text.printable(host + ": " + why)));
    return failures.isEmpty() ? 0 : 1;
  }

  private static int run(String[] args) throws InterruptedException {
    CommandLine parser = Parsers.create(new Main());
    try {
      ParseResult parsed = parser.parseArgs(args);
      Optional<String> help = Parsers.help(parsed);
      if (help.isPresent()) {
        System.out.print(help.get());
        return 0;
      }
      if (!parsed.hasSubcommand()) {
        throw new ParameterException(parser, "name a subcommand, such as start or check");
      }
      return ((Subcommand) parsed.subcommand().commandSpec().userObject()).run();
    } catch (ParameterException e) {
      System.err.println("jobd: " + Text.printable(Parsers.errorMessage(e)));
      return USAGE;
    } catch (SetupException e) {
      System.err.println(e.line());
      return 1;
    }
  }

  /**
   * Handles {@code offline MESSAGE ARGV...}, which a launcher runs when it finds no daemon. Prints
   * help if ARGV asks for help, and otherwise the error message.
   */
  private static int offline(String[] args) {
    List<Bytes> argv = Bytes.list(Arrays.copyOfRange(args, 2, args.length));
    Optional<String> help = Commands.help(argv);
    help.ifPresentOrElse(
        System.out::print,
        () ->
            System.err.println(
                (argv.get(0).basename().is("jobctl") ? "jobctl: " : "jsh: ") + args[1]));
    return help.isPresent() ? 0 : Caller.FAILURE;
  }
}
