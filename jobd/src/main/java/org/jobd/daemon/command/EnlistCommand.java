package org.jobd.daemon.command;

import java.util.Optional;
import org.jobd.daemon.command.control.Ports;
import org.jobd.daemon.command.control.Where;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.jsh.wire.DaemonClient;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code init} for the other end of {@code jobd up}, on a port that is free. */
@Command(name = "enlist", hidden = true)
final class EnlistCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();
  @Parameters private String name = "";

  @Option(names = "--listen")
  private String listen = "";

  @Override
  public int run() throws SetupException {
    Layout layout = where.personalLayout();
    Address address = listen.isEmpty() ? Ports.free(Ports.EVERY, 1).get(0) : Address.parse(listen);
    Setup setup =
        Initializer.initialize(layout, Initializer.Wishes.listening(Optional.of(name), address));
    boolean ours = DaemonClient.listens(layout.socket()) && setup.listen().port() == address.port();
    if (!ours && !Ports.isFree(address)) {
      throw new SetupException(
          "its port "
              + address.port()
              + " is taken; end what listens there, or name another port as "
              + name
              + ":PORT");
    }
    System.out.println(setup.line());
    return 0;
  }
}
