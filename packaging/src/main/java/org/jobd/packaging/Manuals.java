package org.jobd.packaging;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jobd.daemon.command.Main;
import org.jobd.jsh.cli.Commands;
import picocli.CommandLine.Model.CommandSpec;

/**
 * {@code Manuals SHARE VERSION}: writes a man page and a bash completion for each command, from
 * picocli's model of it.
 */
public final class Manuals {
  private Manuals() {}

  public static void main(String[] args) throws IOException {
    Path pages = Files.createDirectories(Path.of(args[0], "man/man1"));
    Path completions = Files.createDirectories(Path.of(args[0], "bash-completion/completions"));
    for (CommandSpec command :
        Stream.concat(Commands.specs().stream(), Stream.of(Main.spec())).toList()) {
      Files.writeString(
          pages.resolve(command.name() + ".1"), new ManPage(command, args[1]).render());
      Files.writeString(completions.resolve(command.name()), Completion.bash(command));
    }
  }
}
