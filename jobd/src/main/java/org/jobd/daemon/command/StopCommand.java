package org.jobd.daemon.command;

import java.nio.file.Files;
import org.jobd.daemon.command.control.Background;
import org.jobd.daemon.command.control.Where;
import org.jobd.daemon.command.up.LocalCluster;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "stop",
    mixinStandardHelpOptions = true,
    description =
        "Take no new jobs, wait for attached ones, and end the daemon. Detached jobs run on.")
final class StopCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();

  @Option(names = "--now", description = "End all jobs here at once, detached ones too.")
  private boolean now;

  @Override
  public int run() throws SetupException, InterruptedException {
    Layout layout = where.layout();
    if (new LocalCluster(layout).exists() && Files.isSymbolicLink(layout.socket())) {
      throw new SetupException("this is a cluster from `jobd up`; end it with `jobd down`");
    }
    if (!Background.stop(layout, now)) {
      System.err.println("jobd: no daemon is running on " + layout.socket());
    }
    return 0;
  }
}
