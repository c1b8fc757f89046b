package org.jobd.daemon.command;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.command.up.LocalCluster;
import org.jobd.daemon.command.up.OwnDaemon;
import org.jobd.daemon.command.up.SlurmCluster;
import org.jobd.daemon.command.up.SshCluster;
import org.jobd.daemon.config.SetupException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code jobd up}: starts a personal cluster. */
@Command(
    name = "up",
    mixinStandardHelpOptions = true,
    modelTransformer = DaemonOptions.HideSystemOption.class,
    sortOptions = false,
    customSynopsis = {
      "jobd up [--dir DIR] --local N",
      "       jobd up [--dir DIR] --ssh [USER@]HOST[:PORT]...",
      "       jobd up [--dir DIR] --slurm N [-- SBATCH-OPTIONS]"
    },
    description = "Start a whole personal cluster, and return once all its hosts are up.")
final class UpCommand implements Main.Subcommand {
  private static final int MAX_LOCAL_HOSTS = 32;
  private static final int MAX_SSH_HOSTS = 256;
  private static final int MAX_NODES = 1000;

  @Option(
      names = "--local",
      paramLabel = "N",
      description = "N daemons on this machine, named local1 and so on, to try things with.")
  private @Nullable Integer local;

  @Option(
      names = "--ssh",
      description = "This host and those, set up through your own ssh. Run it again to add one.")
  private boolean ssh;

  @Option(
      names = "--slurm",
      paramLabel = "N",
      description = "This host and N nodes of a new Slurm job.")
  private @Nullable Integer slurm;

  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Parameters(hidden = true)
  private List<String> words = List.of();

  @Override
  public int run() throws SetupException, InterruptedException {
    if (Stream.of(local != null, ssh, slurm != null).filter(given -> given).count() != 1
        || (local != null && !words.isEmpty())
        || (ssh && words.isEmpty())) {
      throw new SetupException(
          "give one of --local N, --ssh HOST... and --slurm N; see `jobd up --help`");
    }
    OwnDaemon ownDaemon = new OwnDaemon(options);
    try {
      Map<String, String> failures = Map.of();
      if (local != null) {
        new LocalCluster(ownDaemon.paths()).up(checkHostCount(local, MAX_LOCAL_HOSTS, "--local"));
      } else if (slurm != null) {
        failures =
            new SlurmCluster(ownDaemon).up(checkHostCount(slurm, MAX_NODES, "--slurm"), words);
      } else {
        checkHostCount(words.size(), MAX_SSH_HOSTS, "--ssh");
        failures = throughSsh(ownDaemon);
      }
      System.out.print(ownDaemon.hostsTable());
      if (!options.arguments().isEmpty()) {
        System.out.println("To use it, set JOBD_SOCKET=" + ownDaemon.paths().socket());
      }
      return Main.reportFailures(failures);
    } catch (IOException e) {
      throw SetupException.cannot("set up " + ownDaemon.paths().state(), e);
    }
  }

  /** On Ctrl-C this only warns, since undoing the setup would take another login to each host. */
  private Map<String, String> throughSsh(OwnDaemon ownDaemon)
      throws SetupException, IOException, InterruptedException {
    AtomicBoolean ended = new AtomicBoolean();
    Runnable warn =
        () -> {
          if (!ended.get()) {
            System.err.println(
                "jobd: interrupted, and some daemons may run; repeat the command to finish, or end them with `jobd down`");
          }
        };
    Runtime.getRuntime().addShutdownHook(new Thread(warn));
    try {
      return new SshCluster(ownDaemon).up(words);
    } finally {
      ended.set(true);
    }
  }

  private static int checkHostCount(int count, int max, String option) throws SetupException {
    if (count < 1 || count > max) {
      throw new SetupException(option + " takes a number of hosts from 1 to " + max);
    }
    return count;
  }
}
