package org.jobd.daemon.command;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.command.up.LocalCluster;
import org.jobd.daemon.command.up.OwnDaemon;
import org.jobd.daemon.command.up.SlurmCluster;
import org.jobd.daemon.command.up.SshCluster;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jobd down}: ends a cluster that {@code jobd up} started. */
@Command(
    name = "down",
    mixinStandardHelpOptions = true,
    modelTransformer = DaemonOptions.HideSystemOption.class,
    description = "End the cluster that `jobd up` started, with its jobs, and remove its files.")
final class DownCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  /**
   * Set by jobd-slurm to the id of a Slurm job that has ended. Only that job's nodes leave the
   * cluster.
   */
  @Option(names = "--ended", hidden = true)
  private String ended = "";

  @Parameters(
      paramLabel = "HOST",
      description = "Take only these out of a cluster that `jobd up --ssh` made.")
  private List<String> hosts = new ArrayList<>();

  @Override
  public int run() throws SetupException, InterruptedException {
    OwnDaemon ownDaemon = new OwnDaemon(options);
    LocalCluster local = new LocalCluster(ownDaemon.paths());
    SlurmCluster slurm = new SlurmCluster(ownDaemon);
    SshCluster ssh = new SshCluster(ownDaemon);
    try {
      if (!ended.isEmpty()) {
        if (slurm.job().filter(job -> job.parsable().equals(ended)).isPresent()) {
          slurm.down();
        }
        return 0;
      }
      if (!hosts.isEmpty()) {
        return Main.reportFailures(ssh.down(hosts));
      }
      if (!local.exists() && !Files.exists(ownDaemon.joinedFolder())) {
        System.err.println("jobd: no cluster from `jobd up` is in " + ownDaemon.paths().state());
      }
      local.down();
      Map<String, String> failures = ssh.down();
      try {
        slurm.down();
      } catch (SetupException e) {
        failures.put("Slurm", String.valueOf(e.getMessage()));
      }
      ownDaemon.stopIfStartedByUp();
      return Main.reportFailures(failures);
    } catch (IOException e) {
      throw SetupException.cannot("clear " + ownDaemon.paths().state(), e);
    }
  }
}
