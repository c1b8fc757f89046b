package org.jobd.daemon.command;

import org.jobd.daemon.Daemon;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code jobd run}: runs the daemon in the foreground. */
@Command(
    name = "run",
    mixinStandardHelpOptions = true,
    description = "Run the daemon in the foreground, logging to stderr.")
final class RunCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Override
  public int run() throws SetupException {
    return Daemon.run(options.paths());
  }
}
