package org.jobd.daemon.command;

import static java.util.stream.Collectors.joining;

import java.util.Optional;
import org.jobd.daemon.command.control.Where;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "check",
    mixinStandardHelpOptions = true,
    description = "Read the files and list the hosts, without using the network.")
final class CheckCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();

  @Override
  public int run() throws SetupException {
    Setup setup = Setup.read(where.layout());
    System.out.print(
        setup.listed().stream()
            .map(host -> host.name() + " " + host.address() + " " + host.key().fingerprint() + "\n")
            .collect(joining()));
    Optional<String> mismatch = setup.keyMismatch();
    if (mismatch.isPresent()) {
      throw new SetupException(mismatch.get());
    }
    if (setup.own().isEmpty()) {
      System.err.println(
          "jobd: this host, "
              + setup.name()
              + ", is not in its own jobd.hosts; `jobd init` prints its line");
    }
    return 0;
  }
}
