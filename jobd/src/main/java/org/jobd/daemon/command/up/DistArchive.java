package org.jobd.daemon.command.up;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jobd.daemon.command.control.ExternalPrograms;
import org.jspecify.annotations.Nullable;

/** A tar archive of this jobd installation, for copying to another host. */
final class DistArchive implements AutoCloseable {
  private static final List<String> PARTS = List.of("bin", "lib", "libexec");

  private @Nullable Path archive;

  /**
   * Returns the version and a checksum, which changes whenever any file of the installation does.
   */
  static String buildId() throws IOException {
    CRC32C sum = new CRC32C();
    for (String part : PARTS) {
      try (Stream<Path> files = Files.walk(ExternalPrograms.JOBD_HOME.resolve(part))) {
        for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
          sum.update(Files.readAllBytes(file));
        }
      }
    }
    return DistArchive.class.getPackage().getImplementationVersion()
        + "-"
        + Long.toHexString(sum.getValue());
  }

  /** Returns the archive, which is packed on first use. */
  synchronized Path archive() throws IOException, InterruptedException {
    if (archive == null) {
      Path file = Files.createTempFile("jobd-", ".tar");
      file.toFile().deleteOnExit();
      ExternalPrograms.ProgramResult packed =
          ExternalPrograms.run(
              Stream.concat(
                      Stream.of(
                          "tar",
                          "-cf",
                          file.toString(),
                          "-C",
                          ExternalPrograms.JOBD_HOME.toString()),
                      PARTS.stream())
                  .toArray(String[]::new));
      if (packed.status() != 0) {
        Files.delete(file);
        throw new IOException(
            "cannot pack " + ExternalPrograms.JOBD_HOME + ": " + packed.lastLine());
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
