package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jobd.jsh.api.Command;
import org.jobd.jsh.api.Jobd;
import org.jobd.jsh.api.JobdException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Java API. Its jobs are given the shared directory, since this JVM works in another. */
class ApiIT extends SharedLab {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  private static Jobd cluster() {
    return Jobd.at(lab.host("a").paths.socket());
  }

  private static Command sh(String line) {
    return Command.of("sh", "-c", line).directory(lab.work);
  }

  private int run(Command command, InputStream in) throws IOException, InterruptedException {
    return cluster().run(command, in, out, err);
  }

  @Test
  void theExampleInTheDocsRuns() {
    String page = Disk.read(Path.of("../docs/reference/java.md"));
    lab.write(
        "Example.java",
        page.substring(
            page.indexOf("```java") + 7, page.indexOf("```\n", page.indexOf("```java") + 7)));
    assertThat(
            shell
                .with("PATH", "/usr/bin:/bin")
                .out("$JAVA_HOME/bin/java -cp " + Shell.DIST + "/lib/jsh.jar Example.java"))
        .matches("a is up\nb is up\nc is up\nhello\n[0-9]+@a ended with (143|255)\n");
  }

  @Test
  void streamsAndStatusesAreTheJobsOwn() throws IOException, InterruptedException {
    byte[] data = new byte[3 << 20];
    new Random(1).nextBytes(data);
    assertThat(
            run(
                sh("cat; echo $JOBD_HOST >&2; exit 255").options("-H", "b"),
                new ByteArrayInputStream(data)))
        .isEqualTo(255);
    assertThat(out.toByteArray()).isEqualTo(data);
    assertThat(err).hasToString("b\n");
    assertThat(run(Command.of("touch pwned").directory(lab.work), InputStream.nullInputStream()))
        .isEqualTo(127);
    assertThat(cluster().waitFor(cluster().submit(sh("exit 2")))).isEqualTo(2);
  }

  @Test
  void failuresAreThrownWithTheirCauses() {
    assertThatThrownBy(() -> run(sh("true").options("-H", "z"), InputStream.nullInputStream()))
        .isInstanceOf(JobdException.class)
        .hasMessageContaining("unknown host 'z'");
    assertThatThrownBy(() -> cluster().submit(sh("true").options("--cpus", "9")))
        .hasMessageContaining("9 slots");
    assertThatThrownBy(() -> cluster().waitFor("99999999")).hasMessageContaining("no job");
    assertThatThrownBy(() -> cluster().cancel("-u")).hasMessageContaining("not a job id");
    assertThatThrownBy(() -> Jobd.at(lab.work.resolve("none")).hosts())
        .hasMessageContaining("no jobd at");
    assertThatThrownBy(() -> run(sh("cat"), Files.newInputStream(lab.work)))
        .hasMessageContaining("directory");
  }

  @Test
  void aScriptsNameMayHoldBlanksAndOneStreamKeepsItsOrder()
      throws IOException, InterruptedException {
    lab.write("my script", "#JSH -o log\nfor n in 1 2 3; do echo o$n; echo e$n >&2; done\n");
    Command script = Command.of("my script").directory(lab.work);
    assertThat(cluster().run(script, InputStream.nullInputStream(), out, out)).isZero();
    assertThat(cluster().waitFor(cluster().submit(script))).isZero();
    assertThat(out).hasToString("o1\ne1\no2\ne2\no3\ne3\n").hasToString(lab.read("log"));
  }

  @Test
  void aLossIsThrownEvenInTheMiddleOfALine() {
    Command job =
        sh("printf 50%% >&2; until [ -e seen ]; do sleep 0.02; done; kill -9 $PPID; sleep 100")
            .options("-H", "b");
    OutputStream progress =
        new OutputStream() {
          @Override
          public void write(int unused) {
            lab.write("seen", "");
          }
        };
    assertThatThrownBy(() -> cluster().run(job, InputStream.nullInputStream(), out, progress))
        .isInstanceOf(JobdException.class)
        .hasMessageStartingWith("jsh: ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"default", "local"})
  void interruptingTheThreadKillsTheJob(String type) {
    ExecutorService thread = Executors.newSingleThreadExecutor();
    var unused =
        thread.submit(
            () ->
                run(
                    sh("sleep 100 & echo $! >pid; wait").options("-t", type),
                    InputStream.nullInputStream()));
    long pid = lab.pidIn("pid");
    thread.shutdownNow();
    Wait.untilGone(pid);
  }
}
