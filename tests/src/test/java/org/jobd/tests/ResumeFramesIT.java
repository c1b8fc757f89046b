package org.jobd.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the launcher does with Resume frames, which this test sends in place of a daemon. */
@Timeout(120)
class ResumeFramesIT {
  private static final int LONG_MILLIS = 600_000;

  @TempDir private Path scratch;
  private Shell shell;
  private ServerSocketChannel server;

  @BeforeEach
  void listen() throws IOException {
    Path socket = scratch.resolve("jobd.sock");
    shell = new Shell(scratch, scratch).with("JOBD_SOCKET", socket);
    server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket));
  }

  @AfterEach
  void stop() throws IOException {
    shell.killAll();
    server.close();
  }

  /** Answers one hello and hangs up. Returns the hello's words. */
  private List<Bytes> serve(ByteBuffer... frames) throws IOException {
    try (SocketChannel launcher = server.accept()) {
      FrameReader reader = new FrameReader();
      ByteBuffer input = ByteBuffer.allocate(4096);
      byte[] hello = null;
      while (hello == null) {
        assertThat(launcher.read(input.clear())).isPositive();
        hello = reader.next(input.flip());
      }
      for (ByteBuffer frame : frames) {
        launcher.write(frame);
      }
      return ((FromLauncher.Hello) Decoder.decode(hello, FromLauncher::decode)).invocation().argv();
    }
  }

  private static ByteBuffer resume(
      int patienceMillis, int keptBytes, String output, String... words) {
    return new ToLauncher.Resume(
            patienceMillis,
            keptBytes,
            Bytes.list(words),
            new ToLauncher.Write(1, UTF_8.encode(output)))
        .toFrame();
  }

  @Test
  void theLauncherReadsTheDocumentedLayout() throws IOException {
    Shell.Started launcher = shell.start("jobctl first");
    String frame = "00000014 17 000493e0 00000000 00000005 6100626300 01 78";
    serve(ByteBuffer.wrap(HexFormat.of().parseHex(frame.replace(" ", ""))));
    assertThat(serve(new ToLauncher.Exit(7).toFrame())).isEqualTo(Bytes.list("a", "bc"));
    assertThat(launcher.outcome().status()).isEqualTo(7);
    assertThat(launcher.outcome().out()).isEqualTo("x");
  }

  @Test
  void aFrameThatIsCutShortChangesNeitherWordsNorOutput() throws IOException {
    Shell.Started launcher = shell.start("jobctl first");
    ByteBuffer cut = resume(LONG_MILLIS, 0, "lost", "lost");
    serve(
        resume(LONG_MILLIS, 0, "1", "a", "old"),
        resume(LONG_MILLIS, 2, "2", "b"),
        resume(LONG_MILLIS, 3, "3", "c", "d"),
        cut.limit(cut.limit() - 1));
    assertThat(serve()).isEqualTo(Bytes.list("a", "bc", "d"));
    assertThat(serve(new ToLauncher.Exit(0).toFrame())).isEqualTo(Bytes.list("a", "bc", "d"));
    assertThat(launcher.outcome().out()).isEqualTo("123");
    assertThat(launcher.outcome().err()).contains("waiting for it").hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void theLauncherFailsWhenItsPatienceEnds(int patienceMillis) throws IOException {
    Shell.Started launcher = shell.start("jobctl first");
    try (SocketChannel only = server.accept()) {
      server.close();
      only.write(resume(LONG_MILLIS, 0, "", "a"));
      only.write(resume(patienceMillis, 0, "", "a"));
    }
    assertThat(launcher.outcome().status()).isEqualTo(255);
    assertThat(launcher.outcome().err())
        .contains("ended before the command did")
        .hasLineCount(1 + patienceMillis);
  }

  @Test
  void aLauncherThatCannotPrintDoesNotCarryOn() throws IOException {
    Shell.Started launcher = shell.start("jobctl first >/dev/full");
    serve(resume(LONG_MILLIS, 0, "x", "a"));
    assertThat(launcher.outcome().status()).isEqualTo(255);
    assertThat(launcher.outcome().err()).doesNotContain("waiting for it");
  }

  @Test
  void wordsThatWereNeverSentCannotBeKept() throws IOException {
    Shell.Started launcher = shell.start("jobctl first");
    serve(resume(LONG_MILLIS, 0, "", "a"), resume(LONG_MILLIS, 3, "", "b"));
    assertThat(launcher.outcome().status()).isEqualTo(255);
    assertThat(launcher.outcome().err()).contains("do not fit");
  }
}
