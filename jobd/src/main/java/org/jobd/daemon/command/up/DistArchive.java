package org.jobd.daemon.command.up;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jobd.daemon.command.control.ExternalPrograms;
import org.jspecify.annotations.Nullable;

/** This installation, packed for another host. */
final class DistArchive implements AutoCloseable {
  private static final List<String> PARTS = List.of("bin", "lib", "libexec");

  private @Nullable Path archive;

  /** Returns a name that changes with any of its files. */
  static String build() throws IOException {
    CRC32C sum = new CRC32C();
    for (String part : PARTS) {
      try (Stream<Path> files = Files.walk(ExternalPrograms.HOME.resolve(part))) {
        for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
          sum.update(Files.readAllBytes(file));
        }
      }
    }
    return DistArchive.class.getPackage().getImplementationVersion()
        + "-"
        + Long.toHexString(sum.getValue());
  }

  /** It is packed when a host first lacks it. */
  synchronized Path archive() throws IOException, InterruptedException {
    if (archive == null) {
      Path file = Files.createTempFile("jobd-", ".tar");
      file.toFile().deleteOnExit();
      ExternalPrograms.Outcome packed =
          ExternalPrograms.run(
              Stream.concat(
                      Stream.of(
                          "tar", "-cf", file.toString(), "-C", ExternalPrograms.HOME.toString()),
                      PARTS.stream())
                  .toArray(String[]::new));
      if (packed.status() != 0) {
        Files.delete(file);
        throw new IOException("cannot pack " + ExternalPrograms.HOME + ": " + packed.lastLine());
      }
      archive = file;
    }
    return archive;
  }

  @Override
  public synchronized void close() throws IOException {
    if (archive != null) {
      Files.delete(archive);
    }
  }
}
