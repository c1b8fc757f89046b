package org.jobd.tests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.stream.Stream;

/** File operations that fail the test instead of throwing a checked exception. */
final class Disk {
  private Disk() {}

  /** Under /tmp, because a socket's path must be short. */
  static Path scratch() {
    try {
      return Files.setPosixFilePermissions(
              Files.createTempDirectory(Path.of("/tmp"), "jobd-test"),
              PosixFilePermissions.fromString("rwxr-xr-x"))
          .toRealPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns nothing for a file that is not there. */
  static String read(Path file) {
    try {
      return Files.readString(file, ISO_8859_1);
    } catch (IOException e) {
      return "";
    }
  }

  /** Replaces the file in one step, and keeps its mode and owner. */
  static void write(Path file, String text) {
    try {
      Path draft = Files.createDirectories(file.getParent()).resolve(".draft");
      if (Files.exists(file)) {
        Files.copy(file, draft, StandardCopyOption.COPY_ATTRIBUTES);
      } else {
        Files.setPosixFilePermissions(
            Files.createFile(draft), PosixFilePermissions.fromString("rw-r--r--"));
      }
      Files.move(Files.writeString(draft, text, ISO_8859_1), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void empty(Path directory) {
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.skip(1).sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void remove(Path directory) {
    empty(directory);
    assertThat(directory.toFile().delete()).isTrue();
  }
}
