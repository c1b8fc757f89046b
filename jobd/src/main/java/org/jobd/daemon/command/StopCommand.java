package org.jobd.daemon.command;

import java.nio.file.Files;
import org.jobd.daemon.command.control.BackgroundDaemon;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.command.up.LocalCluster;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jobd stop}: stops the daemon. */
@Command(
    name = "stop",
    mixinStandardHelpOptions = true,
    description =
        "Take no new jobs, wait for attached ones, and end the daemon. Detached jobs run on.")
final class StopCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Option(names = "--now", description = "End all jobs here at once, detached ones too.")
  private boolean now;

  @Override
  public int run() throws SetupException, InterruptedException {
    DaemonPaths paths = options.paths();
    if (new LocalCluster(paths).exists() && Files.isSymbolicLink(paths.socket())) {
      throw new SetupException("this is a cluster from `jobd up`; end it with `jobd down`");
    }
    if (!BackgroundDaemon.stop(paths, now)) {
      System.err.println("jobd: no daemon is running on " + paths.socket());
    }
    return 0;
  }
}
