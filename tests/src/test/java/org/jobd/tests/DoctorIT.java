package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** jobctl doctor, on real hosts. DiagnosisTest has every kind of problem. */
class DoctorIT {
  @Test
  void itSaysHowEachHostWouldBeUsed() {
    Machine.needsRoot();
    try (Lab lab = new Lab("abcde", "views = false")) {
      lab.host("c").configure("views = true");
      lab.hide("c", lab.work);
      lab.hide("d", lab.work);
      lab.hide("e", lab.work, Path.of("/usr/lib/gcc"));
      Shell shell = lab.up().on("a");
      Machine.needs(lab.host("a").sees("c").path("views").asBoolean(), "user namespaces and FUSE");

      assertThat(shell.run("JSH_HOSTS=typo jobctl doctor").err()).contains("does not list");
      shell.run("cd ..; jobctl doctor"); // This proves the mount shared, though not all of it is.
      JsonNode hosts = shell.json("jobctl doctor --json; test $? = 1");
      assertThat(hosts)
          .map(host -> host.get("files").asText())
          .containsExactly("shared", "shared", "view", "preprocessed", "null");
      assertThat(hosts).map(host -> host.get("problems").size()).containsExactly(0, 0, 0, 0, 1);
      assertThat(shell.out("JSH_HOSTS=a,c jobctl doctor; ls -A"))
          .isEqualTo(
              """
              a: takes any line, in this directory
              b: not used
                note: JSH_HOSTS leaves it out
              c: takes any line, in a view of your files
              d: not used
                note: JSH_HOSTS leaves it out
              e: not used
                note: JSH_HOSTS leaves it out
              """);
    }
  }
}
