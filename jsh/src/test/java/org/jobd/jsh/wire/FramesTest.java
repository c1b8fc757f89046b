package org.jobd.jsh.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Invocation.FileKind;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Launch.StreamKind;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FramesTest {
  private record Case(Message message, Function<Decoder, Message> reader) {}

  @Provide
  Arbitrary<Case> cases() {
    Arbitrary<Bytes> word =
        Arbitraries.strings().withCharRange('\1', '\377').ofMaxLength(20).map(Bytes::new);
    return Combinators.combine(
            word.list().ofMinSize(1).ofMaxSize(5),
            word,
            Arbitraries.integers().between(0, 255),
            Arbitraries.longs().greaterOrEqual(0))
        .flatAs((argv, other, small, large) -> Arbitraries.of(all(argv, other, small, large)));
  }

  private static List<Case> all(List<Bytes> argv, Bytes word, int small, long large) {
    Environment environment = Environment.EMPTY.with("A", word);
    Program program = new Program(argv, environment, word);
    Directory directory = new Directory(word, new Directory.Identity(large, -large, small));
    TerminalSize window = new TerminalSize(small, 80);
    Launch launch =
        new Launch(
            program,
            small,
            -small,
            new Launch.Streams(
                StreamKind.DEV_NULL, StreamKind.PIPE, StreamKind.SAME_AS_STDOUT, window),
            new Launch.Location(word, argv, List.of(directory)));
    Invocation.Stdio stdio =
        new Invocation.Stdio(
            FileKind.TERMINAL, FileKind.PIPE, FileKind.CLOSED, false, true, window);
    ByteBuffer data = ByteBuffer.wrap(word.toArray());
    List<Case> cases = new ArrayList<>();
    Stream.of(
            new FromLauncher.Hello(
                new Invocation(
                    argv,
                    environment,
                    directory,
                    small,
                    -small,
                    stdio,
                    word,
                    Map.of(small, -large))),
            new FromLauncher.Input(data),
            new FromLauncher.Signal(Signals.TSTP),
            new FromLauncher.OutputFailed(2),
            new FromLauncher.Resized(window),
            new FromLauncher.Inspected(directory),
            new FromLauncher.TokenDone(Optional.of("no")),
            new FromLauncher.Fetched(
                FromLauncher.Fetched.Kind.FILE, true, false, 7, Optional.of("no"), data),
            new FromLauncher.ChildEnded(true, 9),
            new FromLauncher.Failed("cannot write"))
        .forEach(message -> cases.add(new Case(message, FromLauncher::decode)));
    Stream.of(
            new ToLauncher.Write(1, data),
            new ToLauncher.Exit(small),
            new ToLauncher.Die(small),
            new ToLauncher.Exec(program, word, true),
            new ToLauncher.Read(true),
            new ToLauncher.SeekInput(large),
            new ToLauncher.SignalAck(),
            new ToLauncher.CatchUserSignals(),
            new ToLauncher.Resume(small, small + 1, argv, new ToLauncher.Write(2, data)),
            new ToLauncher.Raw(true),
            new ToLauncher.Inspect(word),
            new ToLauncher.PlaceToken(word, "t"),
            new ToLauncher.RemoveToken(),
            new ToLauncher.GuardTarget(word),
            new ToLauncher.Revalidate(argv),
            new ToLauncher.Spawn(program),
            new ToLauncher.Fetch(word, large, small),
            new ToLauncher.OpenTemporary(word, small, true),
            new ToLauncher.CommitFiles(true),
            new ToLauncher.Capture(launch.program(), List.of()),
            new ToLauncher.Open(word))
        .forEach(message -> cases.add(new Case(message, ToLauncher::decode)));
    Stream.of(
            new ToJob.Start(
                large,
                small,
                true,
                4096,
                "ann",
                new ToJob.MemoryLimit(77, Bytes.of("/cg")),
                launch),
            new ToJob.Resize(window),
            new ToJob.ProbeDirectory("ann", word, "t", ToJob.ProbeDirectory.Action.PLACE),
            new ToJob.Terminate(),
            new ToJob.Evict(small),
            new ToJob.LowerPriority(),
            new ToJob.Stage("ann", small),
            new ToJob.Put(Bytes.of("a/b"), true, false, data),
            new ToJob.Go(Bytes.list("a"), List.of(new FileStamp(Bytes.of("/cc"), -1, large, 3))),
            new ToJob.Detach(
                new ToJob.Start(
                    large,
                    small,
                    true,
                    4096,
                    "ann",
                    new ToJob.MemoryLimit(77, Bytes.of("/cg")),
                    launch),
                word,
                new DetachedOptions(
                    large, word, word, DetachedOptions.WriteMode.APPEND, word, data)),
            new ToJob.Input(true, data),
            new ToJob.Signal(Signals.INT),
            new ToJob.Signal(Signals.MAX),
            new ToJob.SignalFirst(Signals.USR1),
            new ToJob.CloseOutput(1),
            new ToJob.Credit(small),
            new ToJob.Kill(),
            new ToJob.Renew(large))
        .forEach(message -> cases.add(new Case(message, ToJob::decode)));
    Stream.of(
            new FromJob.Output(2, data),
            new FromJob.InputTaken(large),
            new FromJob.Ended(new Result(Result.Ending.SIGNALLED, small, large, 1, 2, 3)),
            new FromJob.Begun(),
            new FromJob.NotStarted(FromJob.StartFailure.LEASE, word.latin1()),
            new FromJob.Ready(),
            new FromJob.Probed(directory.identity(), true, Optional.of("no")))
        .forEach(message -> cases.add(new Case(message, FromJob::decode)));
    return cases;
  }

  @Property(seed = "1")
  void everyMessageSurvivesAnySplitting(@ForAll("cases") Case sent, @ForAll Random random) {
    ByteBuffer stream = sent.message.toFrame();
    FrameReader reader = new FrameReader();
    byte[] content = null;
    for (int end = stream.limit(); stream.position() < end; ) {
      assertThat(content).isNull();
      content = reader.next(stream.limit(Math.min(end, stream.position() + 1 + random.nextInt(9))));
    }
    assertThat(Decoder.decode(content, sent.reader)).isEqualTo(sent.message);
  }

  @Property(seed = "3", tries = 200)
  void aFramesPiecesAreTheFrame(@ForAll Random random) {
    byte[] bytes = new byte[random.nextInt(9000)];
    random.nextBytes(bytes);
    Message message = new FromJob.Output(1, ByteBuffer.wrap(bytes));
    ByteBuffer joined = ByteBuffer.allocate(10_000);
    message.toBuffers().forEach(joined::put);
    assertThat(joined.flip()).isEqualTo(message.toFrame());
    assertThat(Decoder.decode(new FrameReader().next(joined), FromJob::decode)).isEqualTo(message);
  }

  @Property(seed = "2", tries = 20_000)
  void aDamagedFrameIsRefusedOrIsSomeOtherMessage(
      @ForAll("cases") Case sent, @ForAll Random random) {
    byte[] whole = new FrameReader().next(sent.message.toFrame());
    byte[] damaged =
        Arrays.copyOf(
            whole, random.nextBoolean() ? whole.length : 1 + random.nextInt(whole.length + 4));
    damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
    try {
      Message read = Decoder.decode(damaged, sent.reader);
      assertThat(Decoder.decode(new FrameReader().next(read.toFrame()), sent.reader))
          .isEqualTo(read);
    } catch (MalformedFrameException refused) {
      assertThat(refused).message().isNotBlank();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, -1, Limits.MAX_FRAME_BYTES + 1})
  void aLengthOutOfRangeIsRefusedAtOnce(int length) {
    assertThatThrownBy(() -> new FrameReader().next(ByteBuffer.allocate(4).putInt(0, length)))
        .hasMessageContaining("8 MiB");
  }

  @Test
  void resumeHasItsDocumentedLayout() {
    ByteBuffer frame =
        new ToLauncher.Resume(
                300_000,
                7,
                Bytes.list("a", "bc"),
                new ToLauncher.Write(2, ByteBuffer.wrap(new byte[] {'x'})))
            .toFrame();
    assertThat(HexFormat.of().formatHex(frame.array(), 0, frame.limit()))
        .isEqualTo("00000014 17 000493e0 00000007 00000005 6100626300 02 78".replace(" ", ""));
  }

  @Test
  void anotherVersionIsNamed() {
    assertThatThrownBy(() -> Decoder.decode(new byte[] {1, 0, 0, 0, 9}, FromLauncher::decode))
        .hasMessageContaining("protocol 9");
  }
}
