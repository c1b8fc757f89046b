package org.jobd.daemon.command;

import org.jobd.daemon.command.control.Where;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.Settings;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.config.SystemFiles;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Root's part of {@code jobd run --system}. The script gives what it prints to jobd-spawn. */
@Command(name = "prepare", hidden = true)
final class PrepareCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();

  @Override
  public int run() throws SetupException {
    Layout layout = where.layout();
    if (!layout.system()) {
      throw new SetupException("prepare is a part of `jobd run --system`; run that instead");
    }
    Settings settings = SystemFiles.prepare(layout);
    System.out.println(settings.serviceUser() + " " + settings.minUid());
    return 0;
  }
}
