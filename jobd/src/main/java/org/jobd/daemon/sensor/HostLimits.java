package org.jobd.daemon.sensor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jobd.daemon.io.Logind;

/**
 * Finds the settings of this machine that harm jobs, and that only its administrator can change.
 */
public final class HostLimits {
  private HostLimits() {}

  /** Returns a sentence for each, with its remedy. Blocks. */
  public static List<String> find(boolean isSystemDaemon, boolean isWorkstation) {
    List<String> found = new ArrayList<>();
    // A personal daemon keeps its user logged in, as logind sees it.
    if (isSystemDaemon && Logind.isSet("RemoveIPC")) {
      found.add(
          "when a user logs out, logind deletes the shared memory of that user's jobs here; set RemoveIPC=no in logind.conf");
    }
    if (isWorkstation && canSuspend()) {
      found.add(
          "a desktop may suspend this host while it runs jobs; turn automatic suspend off, or run `systemctl mask sleep.target`");
    }
    if (read("/proc/sys/vm/memfd_noexec").equals("2")) {
      found.add(
          "the sysctl vm.memfd_noexec is 2, so a submitted script that begins with #! cannot run here; set it to 1, or submit `sh SCRIPT`");
    }
    return found;
  }

  /** A masked unit is a link to /dev/null. */
  private static boolean canSuspend() {
    return read("/sys/power/state").matches(".*(mem|freeze).*")
        && Stream.of("sleep.target", "suspend.target")
            .noneMatch(unit -> Files.isSymbolicLink(Path.of("/etc/systemd/system", unit)));
  }

  private static String read(String file) {
    try {
      // The kernel gives a sysctl's value only to a read from its start, which this makes.
      return Files.readAllLines(Path.of(file), ISO_8859_1).stream().findFirst().orElse("");
    } catch (IOException e) {
      return "";
    }
  }
}
