package org.jobd.daemon.command;

import java.util.Optional;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** For jobd-slurm: {@code init}, on a free port. */
@Command(name = "enlist", hidden = true)
final class EnlistCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();
  @Parameters private String name = "";

  @Override
  public int run() throws SetupException {
    Setup setup =
        Initializer.initialize(
            where.personalLayout(),
            Initializer.Wishes.listening(Optional.of(name), Ports.free(Ports.EVERY, 1).get(0)));
    System.out.println(setup.line());
    return 0;
  }
}
