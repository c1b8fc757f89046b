package org.jobd.daemon.command;

import static java.util.stream.Collectors.joining;

import java.util.Optional;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code jobd check}: validates the configuration files. */
@Command(
    name = "check",
    mixinStandardHelpOptions = true,
    description = "Read the files and list the hosts, without using the network.")
final class CheckCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Override
  public int run() throws SetupException {
    Configuration configuration = Configuration.read(options.paths());
    System.out.print(
        configuration.listed().stream()
            .map(host -> host.name() + " " + host.address() + " " + host.key().fingerprint() + "\n")
            .collect(joining()));
    Optional<String> mismatch = configuration.keyMismatch();
    if (mismatch.isPresent()) {
      throw new SetupException(mismatch.get());
    }
    if (configuration.ownEntry().isEmpty()) {
      System.err.println(
          "jobd: this host, "
              + configuration.name()
              + ", is not in its own jobd.hosts; `jobd init` prints its line");
    }
    return 0;
  }
}
