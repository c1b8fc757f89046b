package org.jobd.tests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromLauncher;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Past a limit comes a refusal that names it, and a daemon with a small heap carries on. */
class LimitsIT {
  private static Lab lab;
  private static Shell shell;

  private final List<SocketChannel> open = new ArrayList<>();

  @BeforeAll
  static void start() {
    lab = new Lab("ab", "slots = 64");
    lab.hosts().forEach(host -> host.shell = host.shell.with("JOBD_JAVA_OPTS", "-Xmx96m"));
    shell = lab.up().on("a");
  }

  @AfterEach
  void itCarriesOn() throws IOException {
    for (SocketChannel channel : open) {
      channel.close();
    }
    Wait.until("it runs jobs again", () -> shell.run("jsh -H b true").status() == 0);
    lab.reset();
  }

  @AfterAll
  static void stop() {
    lab.close();
  }

  private SocketChannel connect(SocketAddress address) throws IOException {
    open.add(SocketChannel.open(address));
    return open.get(open.size() - 1);
  }

  private SocketChannel client() throws IOException {
    return connect(UnixDomainSocketAddress.of(lab.host("a").paths.socket()));
  }

  private SocketChannel stranger() throws IOException {
    return connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), lab.host("b").port));
  }

  private static String answer(SocketChannel channel) throws IOException {
    ByteBuffer answer = ByteBuffer.allocate(4096);
    channel.read(answer);
    return ISO_8859_1.decode(answer.flip()).toString();
  }

  private static ByteBuffer hello(int wordBytes, int words) {
    List<Bytes> argv = new ArrayList<>(Bytes.list("jsh", "-C", "/", "true"));
    argv.addAll(Collections.nCopies(words, new Bytes("x".repeat(wordBytes))));
    Invocation.FileKind none = Invocation.FileKind.DEV_NULL;
    Invocation.Stdio stdio =
        new Invocation.Stdio(none, none, none, false, false, TerminalSize.NONE);
    return new FromLauncher.Hello(
            new Invocation(
                argv,
                Environment.EMPTY,
                new Directory(Bytes.EMPTY, Directory.Identity.NONE),
                0,
                0,
                stdio,
                Bytes.EMPTY,
                Map.of()))
        .toFrame();
  }

  @Test
  void aRequestOfOver8MibIsRefused() throws IOException {
    SocketChannel justOver = client();
    justOver.write(hello(1023, 8200));
    assertThat(answer(justOver)).contains("limit of 8 MiB");
    SocketChannel announced = client();
    announced.write(ByteBuffer.allocate(4).putInt(0, Integer.MAX_VALUE));
    assertThat(answer(announced)).contains("limit of 8 MiB");
  }

  @Test
  void aRequestOfTooManyWordsIsRefused() throws IOException {
    SocketChannel client = client();
    client.write(hello(1, 2_000_000));
    assertThat(answer(client)).contains("too many words");
  }

  @Test
  void manyLargeRequestsWaitTheirTurnAndAllRun() {
    String large =
        "B=$(head -c 100000 /dev/zero | tr '\\0' x); for i in $(seq 15); do export V$i=$B; done; ";
    assertThat(
            shell.words(
                large
                    + "for i in $(seq 60); do jsh -H b -c 'sleep 0.3; echo ${#V15}' & done; wait"))
        .hasSize(60)
        .containsOnly("100000");
  }

  @Test
  void theClientAfter4096IsRefusedEvenIfTheOthersAnnounceHugeRequests() throws IOException {
    for (int i = 0; i < 4096; i++) {
      client().write(ByteBuffer.allocate(20_000).putInt(0, 8 << 20));
    }
    assertThat(shell.run("jsh true"))
        .satisfies(
            refused ->
                assertThat(refused.status() + " " + refused.err())
                    .matches("255 jsh: .*4,096 clients.*\n"));
  }

  @Test
  @Timeout(60)
  void the257thStrangerIsRefusedAndTheOthersAreDroppedInTime() throws IOException {
    for (int i = 0; i < 256; i++) {
      assertThat(answer(stranger())).startsWith("SSH-2.0-jobd");
    }
    assertThat(answer(stranger())).contains("limit of 256");
    assertThat(shell.out("jsh -H b echo ok")).isEqualTo("ok\n");
    for (SocketChannel channel : open) {
      channel.socket().getInputStream().readAllBytes();
    }
    assertThat(answer(stranger())).startsWith("SSH-2.0-jobd");
  }

  @Test
  void hundredsOfStalledReadersHoldLittleMemory() {
    shell.start(
        "for i in $(seq 120); do jsh -c 'echo >>began; exec cat /dev/zero' | { head -c 3000000 >/dev/null; echo >>stalled; sleep 100; } & done; wait");
    Wait.until("all have stalled", () -> lab.read("stalled").length() == 120);
    assertThat(shell.out("jsh -H b seq 1000000 | tail -n 1")).isEqualTo("1000000\n");
  }

  @Test
  void stalledReadersOfHistoryAreRefusedOnceTheyHoldTooMuch() {
    shell.out("seq 1500 | xargs -P4 -n1 jsh true " + "x".repeat(150));
    shell.start(
        "for i in $(seq 120); do jobctl history -n 1500 --json 2>>refused | { head -c 1 >/dev/null; echo >>answered; sleep 100; } & done; wait");
    Wait.until("each has had an answer", () -> lab.read("answered").length() == 120);
    assertThat(lab.read("refused").lines())
        .isNotEmpty()
        .allMatch(line -> line.contains("no memory left for this listing"));
    assertThat(shell.out("jobctl history -n 5")).hasLineCount(6);
    shell.killAll();
  }

  @Test
  void noiseOnEitherSocketHarmsNothing() throws IOException {
    Random random = new Random(1);
    for (int i = 0; i < 200; i++) {
      byte[] noise = new byte[random.nextInt(2000)];
      random.nextBytes(noise);
      ByteBuffer frame =
          ByteBuffer.allocate(4 + noise.length).putInt(noise.length).put(noise).flip();
      client().write(frame.duplicate());
      stranger()
          .write(new ByteBuffer[] {US_ASCII.encode(i % 2 == 0 ? "SSH-2.0-noise\r\n" : ""), frame});
    }
    assertThat(shell.out("jsh -H b echo ok")).isEqualTo("ok\n");
  }

  @Test
  void theFilesHaveLimitsToo() {
    Shell small = shell.with("JOBD_JAVA_OPTS", "-Xmx64m");
    small.out("cp -a ../a/{jobd.conf,host_key} .; echo 'n[00001-10000]' >jobd.hosts");
    assertThat(small.out("jobd check --dir .").lines()).hasSize(10_000);
    assertThat(small.run("echo one-more >>jobd.hosts; jobd check --dir .").err())
        .contains("jobd.hosts:2: ", "10,000 hosts");
    for (String file : List.of("jobd.hosts", "jobd.conf")) {
      assertThat(small.run("truncate -s 1G " + file + "; jobd check --dir .").err())
          .contains(file + " is over the limit of 4 MiB");
    }
  }

  @Test
  void manyLargeScriptsAtOnceAreTakenOrRefused() {
    lab.write("big.sh", "true\n" + "#".repeat(4_000_000));
    Shell.Outcome outcome =
        lab.on("a")
            .run(
                "for i in $(seq 40); do jobctl submit --hold big.sh & done; wait; jobctl cancel -u $(id -un)");
    assertThat(outcome.out() + outcome.err()).hasLineCount(40);
    assertThat(outcome.err().lines()).allMatch(line -> line.contains("no memory left"));
  }
}
