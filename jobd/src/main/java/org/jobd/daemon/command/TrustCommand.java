package org.jobd.daemon.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jobd.daemon.command.control.Where;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.KnownHost;
import org.jobd.daemon.peer.ssh.KeyScan;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "trust",
    mixinStandardHelpOptions = true,
    description = "Fetch the keys of running daemons, show them, ask, and add them to jobd.hosts.")
final class TrustCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();

  @Parameters(paramLabel = "HOST[:PORT]", arity = "1..*", description = "Where each listens.")
  private List<String> hosts = List.of();

  @Override
  public int run() throws SetupException {
    Layout layout = where.layout();
    Setup.read(layout);
    BufferedReader answers = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    int status = 0;
    for (String host : hosts) {
      try {
        trust(layout, host, answers);
      } catch (SetupException e) {
        System.err.println(e.line());
        status = 1;
      }
    }
    return status;
  }

  private static void trust(Layout layout, String typed, BufferedReader answers)
      throws SetupException {
    try {
      KnownHost host = KeyScan.fetch(Address.parse(typed));
      Optional<KnownHost> listed =
          Setup.read(layout).listed().stream()
              .filter(known -> known.name().equals(host.name()))
              .findFirst();
      if (listed.isPresent()) {
        if (!listed.get().key().equals(host.key())) {
          throw new SetupException(
              host.name()
                  + " is listed with another key than its "
                  + host.key().fingerprint()
                  + "; if that was changed on purpose, remove its line from "
                  + layout.hosts());
        }
        System.out.println(host.name() + " is already trusted.");
        return;
      }
      System.out.println(
          host.name() + " at " + host.address() + " has the key " + host.key().fingerprint());
      System.out.print(
          "Compare that with `jobd check` there. Let it run commands here as "
              + (layout.system() ? "any ordinary user" : "you")
              + "? [y/N] ");
      System.out.flush();
      if (!Objects.requireNonNullElse(answers.readLine(), "").strip().matches("(?i)y|yes")) {
        throw new SetupException(host.name() + " was not added");
      }
      Initializer.append(layout, host.name() + " " + host.address() + " " + host.key());
      System.out.println(
          "Added " + host.name() + " to " + layout.hosts() + ". It must trust this host too.");
    } catch (IllegalArgumentException e) {
      throw new SetupException(String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw SetupException.cannot("fetch the key of " + typed, e);
    }
  }
}
