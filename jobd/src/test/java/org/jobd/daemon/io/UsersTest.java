package org.jobd.daemon.io;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UsersTest {
  @Test
  void theUidIsTheFileSystems(@TempDir Path own) throws IOException {
    for (Path file : List.of(own, Path.of("/"))) {
      assertThat(Users.uid(Files.getOwner(file)))
          .isEqualTo(((Integer) Files.getAttribute(file, "unix:uid")).longValue());
    }
  }
}
