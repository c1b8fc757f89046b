package org.jobd.daemon.command;

import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "down",
    mixinStandardHelpOptions = true,
    description = "End the cluster that `jobd up` started, with its jobs, and remove its files.")
final class DownCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();

  @Override
  public int run() throws SetupException {
    Layout layout = where.personalLayout();
    LocalCluster cluster = new LocalCluster(layout);
    if (cluster.exists()) {
      cluster.down();
    } else {
      System.err.println("jobd: no cluster from `jobd up` is in " + layout.state());
    }
    return 0;
  }
}
