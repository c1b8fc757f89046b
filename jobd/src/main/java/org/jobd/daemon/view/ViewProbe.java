package org.jobd.daemon.view;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jobd.jsh.host.ViewSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out whether this host can make views, by having jobd-view try. It blocks. */
final class ViewProbe {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final long TIMEOUT_SECONDS = 10;

  private ViewProbe() {}

  static ViewSupport.Status run(Path program) {
    try {
      Process probe =
          new ProcessBuilder(program.toString())
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start();
      List<ViewSupport.Status> statuses = List.of(ViewSupport.Status.values());
      if (probe.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS) && probe.exitValue() < statuses.size()) {
        return statuses.get(probe.exitValue());
      }
      probe.destroyForcibly();
      LOG.warn("cannot make views: {} does not work", program);
    } catch (IOException e) {
      LOG.warn("cannot make views: {}", e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return ViewSupport.Status.NO_PROGRAM;
  }
}
