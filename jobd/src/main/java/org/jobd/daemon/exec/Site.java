package org.jobd.daemon.exec;

import java.nio.file.Path;
import org.jobd.daemon.core.Slot;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Launch;

/** What this host adds to every job that it runs. */
public final class Site {
  private final Bytes name;
  private final Bytes socket;

  public Site(String name, Path socket) {
    this.name = Bytes.of(name);
    this.socket = Bytes.of(socket.toString());
  }

  Launch prepare(Launch launch, Slot slot) {
    Environment environment =
        launch
            .program()
            .environment()
            .with("JOBD_HOST", name)
            .with("JOBD_ORIGIN", slot.origin())
            .with("JOBD_TYPE", slot.type())
            .with("JOBD_SOCKET", socket);
    return launch.withProgram(launch.program().withEnvironment(environment));
  }
}
