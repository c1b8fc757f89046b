package org.jobd.daemon.command;

import java.util.Optional;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.command.control.Ports;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.jsh.wire.DaemonClient;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The hidden subcommand that {@code jobd up} runs on each remote host. It is {@code jobd init}, but
 * also picks a free port, or checks that the given port is free.
 */
@Command(name = "enlist", hidden = true)
final class EnlistCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();
  @Parameters private String name = "";

  @Option(names = "--listen")
  private String listen = "";

  @Override
  public int run() throws SetupException {
    DaemonPaths paths = options.personalPaths();
    Address address =
        listen.isEmpty() ? Ports.findFree(Ports.WILDCARD, 1).get(0) : Address.parse(listen);
    Configuration configuration =
        Initializer.initialize(
            paths, Initializer.InitialSettings.listening(Optional.of(name), address));
    boolean ours =
        DaemonClient.isListening(paths.socket()) && configuration.listen().port() == address.port();
    if (!ours && !Ports.isFree(address)) {
      throw new SetupException(
          "its port "
              + address.port()
              + " is taken; end what listens there, or name another port as "
              + name
              + ":PORT");
    }
    System.out.println(configuration.hostsLine());
    return 0;
  }
}
