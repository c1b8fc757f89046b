package org.jobd.daemon.command;

import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "up",
    mixinStandardHelpOptions = true,
    description = "Start a whole personal cluster, and return once all its hosts are up.")
final class UpCommand implements Main.Subcommand {
  private static final int MAX_LOCAL_HOSTS = 32;

  @Mixin private final Where where = new Where();

  @Option(
      names = "--local",
      paramLabel = "N",
      required = true,
      description = "N daemons on this machine, named local1 and so on, to try things with.")
  private int count;

  @Override
  public int run() throws SetupException, InterruptedException {
    if (count < 1 || count > MAX_LOCAL_HOSTS) {
      throw new SetupException("--local takes a number of hosts from 1 to " + MAX_LOCAL_HOSTS);
    }
    Layout layout = where.personalLayout();
    System.out.print(new LocalCluster(layout).up(count));
    if (!where.arguments().isEmpty()) {
      System.out.println("To use it, set JOBD_SOCKET=" + layout.socket());
    }
    return 0;
  }
}
