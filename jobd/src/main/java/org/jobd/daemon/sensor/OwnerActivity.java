package org.jobd.daemon.sensor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Detects a person using this machine, from terminal input and from CPU use by processes that no
 * jobd started.
 */
final class OwnerActivity {
  private static final String SPAWNER = "jobd-spawn";

  /** Kernel threads descend from this pid. They are ignored, since they often work for jobs. */
  private static final int KTHREADD_PID = 2;

  private static final long MILLIS_PER_TICK = 10;

  /** An idle desktop uses a few percent. */
  private static final double BUSY_CPUS = 0.5;

  /** Fields of /proc/PID/stat. The CPU ticks include those of the process's reaped children. */
  private record Stat(String name, int parent, int terminal, long ticks) {}

  private final Path root;
  private Map<Integer, FileTime> lastInputByTerminal = Map.of();
  private long previousTicks = -1;
  private long previousCheckMillis;

  OwnerActivity(Path root) {
    this.root = root;
  }

  /** Returns whether there was activity since the previous call. A new terminal counts. */
  boolean checkActive(long nowMillis) throws IOException {
    Map<Integer, Stat> all = processes();
    if (!all.containsKey(1)) {
      throw new IOException(
          "hidepid hides other users' processes; set owner-active, or add jobd's user to the group in the mount's gid option");
    }
    Map<Integer, FileTime> terminals = new HashMap<>();
    long total = 0;
    for (Map.Entry<Integer, Stat> entry : all.entrySet()) {
      Stat process = entry.getValue();
      if (!isJobOrKernel(entry.getKey(), all)) {
        // Skip init: it reaps the supervisors that outlive a daemon, and so inherits their CPU
        // time.
        total += entry.getKey() == 1 ? 0 : process.ticks;
        terminals.computeIfAbsent(process.terminal, this::lastInput);
      }
    }
    boolean active =
        previousTicks >= 0
            && (!lastInputByTerminal.entrySet().containsAll(terminals.entrySet())
                || (total - previousTicks) * MILLIS_PER_TICK
                    > BUSY_CPUS * (nowMillis - previousCheckMillis));
    lastInputByTerminal = terminals;
    previousTicks = total;
    previousCheckMillis = nowMillis;
    return active;
  }

  private static boolean isJobOrKernel(int pid, Map<Integer, Stat> all) {
    int ancestor = pid;
    // Limit the steps, because a pid that was reused during the scan could form a cycle.
    for (int steps = 0; all.containsKey(ancestor) && steps < all.size(); steps++) {
      Stat process = all.get(ancestor);
      if (process.name.equals(SPAWNER) || (ancestor == KTHREADD_PID && process.parent == 0)) {
        return true;
      }
      ancestor = process.parent;
    }
    return false;
  }

  private @Nullable FileTime lastInput(int device) {
    int major = device >> 8 & 0xfff;
    int minor = (device & 0xff) | (device >> 12 & 0xfff00);
    try {
      return major != 4 && major != 136
          ? null
          : Files.readAttributes(
                  root.resolve((major == 4 ? "dev/tty" : "dev/pts/") + minor),
                  BasicFileAttributes.class)
              .lastAccessTime();
    } catch (IOException e) {
      return null;
    }
  }

  private Map<Integer, Stat> processes() throws IOException {
    Map<Integer, Stat> all = new HashMap<>();
    try (DirectoryStream<Path> folders = Files.newDirectoryStream(root.resolve("proc"), "[0-9]*")) {
      for (Path folder : folders) {
        try {
          String stat = Files.readString(folder.resolve("stat"), ISO_8859_1);
          int end = stat.lastIndexOf(')');
          String[] fields = stat.substring(end + 2).split(" ", 16);
          long used = Arrays.stream(fields, 11, 15).mapToLong(Long::parseLong).sum();
          all.put(
              Integer.parseInt(stat.substring(0, stat.indexOf(' '))),
              new Stat(
                  stat.substring(stat.indexOf('(') + 1, end),
                  Integer.parseInt(fields[1]),
                  Integer.parseInt(fields[4]),
                  used));
        } catch (IOException | IndexOutOfBoundsException expected) {
          // The process has just exited.
        }
      }
    }
    return all;
  }
}
