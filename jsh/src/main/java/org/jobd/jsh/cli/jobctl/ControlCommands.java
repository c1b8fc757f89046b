package org.jobd.jsh.cli.jobctl;

import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The subcommands that change what a daemon does. */
final class ControlCommands {
  private static final String HOST_DESCRIPTION = "Default: this one.";

  private ControlCommands() {}

  @Command(
      name = "drain",
      mixinStandardHelpOptions = true,
      description = "Have a host take no new jobs. Those that run there finish.")
  static final class Drain implements Jobctl.Subcommand {
    @Parameters(paramLabel = "HOST", arity = "0..1", description = HOST_DESCRIPTION)
    private String host = "";

    @Override
    public void run(Cluster cluster, Caller caller) {
      cluster.drain(host.toLowerCase(Locale.ROOT), true, authorize(caller));
    }
  }

  @Command(
      name = "resume",
      mixinStandardHelpOptions = true,
      description = "Have a drained host take jobs again.")
  static final class Resume implements Jobctl.Subcommand {
    @Parameters(paramLabel = "HOST", arity = "0..1", description = HOST_DESCRIPTION)
    private String host = "";

    @Override
    public void run(Cluster cluster, Caller caller) {
      cluster.drain(host.toLowerCase(Locale.ROOT), false, authorize(caller));
    }
  }

  @Command(
      name = "reload",
      mixinStandardHelpOptions = true,
      description = "Read this host's jobd.conf and jobd.hosts again, now.")
  static final class Reload implements Jobctl.Subcommand {
    @Override
    public void run(Cluster cluster, Caller caller) {
      cluster.reload(authorize(caller));
    }
  }

  /**
   * Checks that the caller may control the daemon, and returns a callback that prints the error, if
   * any, and ends the command.
   */
  private static Consumer<Optional<String>> authorize(Caller caller) {
    if (!caller.mayControlDaemon()) {
      throw new UsageException("only root may do that to a system daemon; use sudo");
    }
    return error -> {
      error.ifPresent(message -> caller.printError("jobctl", message));
      caller.exit(error.isEmpty() ? 0 : Jobctl.EXIT_FAILED);
    };
  }
}
