package org.jobd.tests;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Looks at and signals processes that a test has started. */
final class Processes {
  private Processes() {}

  /** Returns the letter that ps shows, or nothing if the process has gone. */
  static String state(long pid) {
    String stat = Disk.read(Path.of("/proc/" + pid + "/stat"));
    int at = stat.lastIndexOf(')') + 2;
    return stat.isEmpty() || stat.charAt(at) == 'Z' ? "" : stat.substring(at, at + 1);
  }

  static boolean alive(long pid) {
    return !state(pid).isEmpty();
  }

  static String name(long pid) {
    return Disk.read(Path.of("/proc/" + pid + "/comm")).strip();
  }

  static void signal(String name, long pid) {
    try {
      new ProcessBuilder("bash", "-c", "kill -s " + name + " -- " + pid).start().waitFor();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  static void killFamily(ProcessHandle process) {
    if (process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  /** Returns a number from the text of /proc/PID/status. */
  static long field(String status, String name) {
    return Long.parseLong(
        Pattern.compile(name + ":\\s*([0-9]+)")
            .matcher(status)
            .results()
            .findFirst()
            .orElseThrow()
            .group(1));
  }

  /** Returns its own CPU time, and that of the children that it has reaped. */
  static long cpuMillis(long pid) {
    String stat = Disk.read(Path.of("/proc/" + pid + "/stat"));
    return 10
        * Stream.of(stat.substring(stat.lastIndexOf(')') + 1).strip().split(" "))
            .skip(11)
            .limit(4)
            .mapToLong(Long::parseLong)
            .sum();
  }
}
