package org.jobd.daemon.command;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import org.jobd.daemon.command.control.Where;
import org.jobd.daemon.command.up.Allocation;
import org.jobd.daemon.command.up.Home;
import org.jobd.daemon.command.up.LocalCluster;
import org.jobd.daemon.command.up.SshCluster;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "down",
    mixinStandardHelpOptions = true,
    modelTransformer = Where.Personal.class,
    description = "End the cluster that `jobd up` started, with its jobs, and remove its files.")
final class DownCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();

  /** For jobd-slurm: this job has ended, and the rest of the cluster stays. */
  @Option(names = "--ended", hidden = true)
  private String ended = "";

  @Override
  public int run() throws SetupException, InterruptedException {
    Home home = new Home(where);
    LocalCluster local = new LocalCluster(home.layout());
    Allocation allocation = new Allocation(home);
    SshCluster ssh = new SshCluster(home);
    try {
      if (!ended.isEmpty()) {
        if (allocation.job().filter(job -> job.parsable().equals(ended)).isPresent()) {
          allocation.down();
        }
        return 0;
      }
      if (!local.exists() && !Files.exists(home.notes())) {
        System.err.println("jobd: no cluster from `jobd up` is in " + home.layout().state());
      }
      local.down();
      Map<String, String> failures = ssh.down();
      try {
        allocation.down();
      } catch (SetupException e) {
        failures.put("Slurm", String.valueOf(e.getMessage()));
      }
      home.release();
      return Main.report(failures);
    } catch (IOException e) {
      throw SetupException.cannot("clear " + home.layout().state(), e);
    }
  }
}
