package org.jobd.daemon.sensor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jobd.daemon.model.LoadSample;

/** The limits of this process's control group and its ancestors, under cgroup v1 or v2. */
final class Cgroup {
  private static final long NO_LIMIT = Long.MAX_VALUE;

  /**
   * The names that one cgroup version has for its memory files.
   *
   * @param limits at a soft limit the kernel all but stops the group, so it counts as a hard one
   * @param reclaimable the keys in memory.stat of caches that the kernel gives up on demand
   */
  private record MemoryFiles(List<String> limits, String usage, Set<String> reclaimable) {}

  private static final List<MemoryFiles> MEMORY_FILES =
      List.of(
          new MemoryFiles(
              List.of("memory.max", "memory.high"),
              "memory.current",
              Set.of("inactive_file", "active_file", "slab_reclaimable")),
          new MemoryFiles(
              List.of("memory.limit_in_bytes"),
              "memory.usage_in_bytes",
              Set.of("total_inactive_file", "total_active_file")));

  private record MemoryGroup(Path folder, MemoryFiles files) {}

  private final List<MemoryGroup> memoryGroups = new ArrayList<>();
  private final List<Path> cpuGroups = new ArrayList<>();

  private Cgroup(Collection<Path> folders) {
    for (Path folder : folders) {
      for (MemoryFiles files : MEMORY_FILES) {
        if (files.limits.stream().map(folder::resolve).anyMatch(Files::exists)) {
          memoryGroups.add(new MemoryGroup(folder, files));
        }
      }
      if (Files.exists(folder.resolve("cpu.max"))
          || Files.exists(folder.resolve("cpu.cfs_quota_us"))) {
        cpuGroups.add(folder);
      }
    }
  }

  /** Finds the control groups through {@code proc} and {@code sys} under {@code root}. */
  static Cgroup of(Path root) {
    Set<Path> folders = new LinkedHashSet<>();
    for (String line : readLines(root.resolve("proc/self/cgroup"))) {
      String[] fields = line.split(":/?", 3);
      List<String> controllers = fields.length < 3 ? List.of() : List.of(fields[1].split(",", -1));
      for (String controller : controllers) {
        if (controller.isEmpty() || controller.equals("memory") || controller.equals("cpu")) {
          // In a container the path may not exist, and the mount itself is then the group.
          Path mount = root.resolve("sys/fs/cgroup").resolve(controller);
          for (Path folder = mount.resolve(fields[2]).normalize();
              folder != null && folder.startsWith(mount);
              folder = folder.getParent()) {
            folders.add(folder);
          }
        }
      }
    }
    return new Cgroup(folders);
  }

  LoadSample cap(LoadSample machine) {
    long total = machine.memoryTotalBytes();
    long free = machine.memoryFreeBytes();
    for (MemoryGroup group : memoryGroups) {
      long limit =
          group.files.limits.stream()
              .mapToLong(name -> readNumber(group.folder.resolve(name), 0))
              .min()
              .orElseThrow();
      if (limit < machine.memoryTotalBytes()) {
        total = Math.min(total, limit);
        free = Math.min(free, Math.max(0, limit - unreclaimableBytes(group)));
      }
    }
    long cpus = machine.cpus();
    for (Path folder : cpuGroups) {
      cpus = Math.min(cpus, cpuLimit(folder));
    }
    return new LoadSample((int) cpus, machine.loadAverage(), total, free);
  }

  /** Excludes the caches of files and of their names, which a build fills. */
  private static long unreclaimableBytes(MemoryGroup group) {
    long usage = readNumber(group.folder.resolve(group.files.usage), 0);
    long cache = 0;
    for (String line : readLines(group.folder.resolve("memory.stat"))) {
      if (group.files.reclaimable.contains(line.split(" ", 2)[0])) {
        cache += Long.parseLong(line.substring(line.indexOf(' ') + 1));
      }
    }
    return usage == NO_LIMIT ? 0 : Math.max(0, usage - cache);
  }

  private static long cpuLimit(Path folder) {
    boolean v2 = Files.exists(folder.resolve("cpu.max"));
    long quota = readNumber(folder.resolve(v2 ? "cpu.max" : "cpu.cfs_quota_us"), 0);
    if (quota == NO_LIMIT) {
      return NO_LIMIT;
    }
    long period = readNumber(folder.resolve(v2 ? "cpu.max" : "cpu.cfs_period_us"), v2 ? 1 : 0);
    return Math.max(1, (long) Math.ceil(quota / (double) period));
  }

  /** Returns one word of a file's first line; "max", -1 and a missing file all mean no limit. */
  private static long readNumber(Path file, int word) {
    List<String> lines = readLines(file);
    String[] words = lines.isEmpty() ? new String[0] : lines.get(0).split(" ", -1);
    try {
      long value = word < words.length ? Long.parseLong(words[word]) : -1;
      return value < 0 ? NO_LIMIT : value;
    } catch (NumberFormatException e) {
      return NO_LIMIT;
    }
  }

  private static List<String> readLines(Path file) {
    try {
      return Files.readAllLines(file, ISO_8859_1);
    } catch (IOException e) {
      return List.of();
    }
  }
}
