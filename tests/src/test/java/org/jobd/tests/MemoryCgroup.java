package org.jobd.tests;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** A control group with a memory limit, under cgroup v1 or v2. */
final class MemoryCgroup implements AutoCloseable {
  private static final Path ROOT = Path.of("/sys/fs/cgroup");

  private final Path folder;

  MemoryCgroup(long limitBytes) {
    boolean v1 = Files.isDirectory(ROOT.resolve("memory"));
    Path parent = v1 ? ROOT.resolve("memory") : ROOT;
    folder = parent.resolve("jobd-test-" + UUID.randomUUID());
    Machine.needs(folder.toFile().mkdir(), "a cgroup file system that can be written");
    write(v1 ? "memory.limit_in_bytes" : "memory.max", limitBytes);
    write(v1 ? "memory.swappiness" : "memory.swap.max", 0);
  }

  void add(long pid) {
    write("cgroup.procs", pid);
  }

  private void write(String file, long value) {
    try {
      Files.writeString(folder.resolve(file), Long.toString(value));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    Wait.until("the cgroup is empty", () -> folder.toFile().delete());
  }
}
