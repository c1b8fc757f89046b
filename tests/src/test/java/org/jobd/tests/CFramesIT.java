package org.jobd.tests;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.exec.RecordPath;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks that the C programs and the JVM agree on frame types, limits, and the largest frame. */
class CFramesIT {
  /** The messages of a job that never reach its supervisor, or come from it. */
  private static final Set<Class<?>> BETWEEN_DAEMONS =
      Set.of(
          ToJob.StartInView.class,
          ToJob.ViewAnswer.class,
          FromJob.ViewQuery.class,
          FromJob.LeftView.class,
          FromJob.ViewDone.class);

  @TempDir private Path scratch;
  private Shell shell;

  @BeforeEach
  void prepare() {
    shell =
        new Shell(scratch, Path.of("..").toAbsolutePath())
            .with(
                "CC",
                "gcc -D_GNU_SOURCE -Ijsh/src/main/c -Ijsh/src/main/c/common -Ijobd/src/main/c/root -Ijobd/src/main/c/supervisor");
  }

  @Test
  void typesToAJobAgree() {
    assertSameTypes(
        "root.h",
        "to_job",
        ToJob.class,
        Map.ofEntries(
            entry("START", ToJob.Start.class),
            entry("INPUT", ToJob.Input.class),
            entry("SIGNAL", ToJob.Signal.class),
            entry("CLOSE_OUTPUT", ToJob.CloseOutput.class),
            entry("CREDIT", ToJob.Credit.class),
            entry("KILL", ToJob.Kill.class),
            entry("RENEW", ToJob.Renew.class),
            entry("RESIZE", ToJob.Resize.class),
            entry("PROBE", ToJob.ProbeDirectory.class),
            entry("DETACH", ToJob.Detach.class),
            entry("TERMINATE", ToJob.Terminate.class),
            entry("EVICT", ToJob.Evict.class),
            entry("LOWER", ToJob.LowerPriority.class),
            entry("STAGE", ToJob.Stage.class),
            entry("PUT", ToJob.Put.class),
            entry("GO", ToJob.Go.class),
            entry("SIGNAL_FIRST", ToJob.SignalFirst.class),
            entry("RECORD", RecordPath.class)));
  }

  @Test
  void typesFromAJobAgree() {
    assertSameTypes(
        "root.h",
        "from_job",
        FromJob.class,
        Map.ofEntries(
            entry("OUTPUT", FromJob.Output.class),
            entry("INPUT_TAKEN", FromJob.InputTaken.class),
            entry("ENDED", FromJob.Ended.class),
            entry("NOT_STARTED", FromJob.NotStarted.class),
            entry("READY", FromJob.Ready.class),
            entry("PROBED", FromJob.Probed.class),
            entry("BEGUN", FromJob.Begun.class),
            entry("STORED", FromJob.Stored.class),
            entry("FILE_FOLLOWS", FromJob.FileFollows.class)));
  }

  @Test
  void typesFromTheLauncherAgree() {
    assertSameTypes(
        "launcher.h",
        "to_daemon",
        FromLauncher.class,
        Map.ofEntries(
            entry("HELLO", FromLauncher.Hello.class),
            entry("INPUT", FromLauncher.Input.class),
            entry("SIGNAL", FromLauncher.Signal.class),
            entry("OUTPUT_FAILED", FromLauncher.OutputFailed.class),
            entry("RESIZED", FromLauncher.Resized.class),
            entry("INSPECTED", FromLauncher.Inspected.class),
            entry("TOKEN_DONE", FromLauncher.TokenDone.class),
            entry("CHILD_ENDED", FromLauncher.ChildEnded.class),
            entry("FETCHED", FromLauncher.Fetched.class),
            entry("CAPTURED", FromLauncher.Captured.class),
            entry("FAILED", FromLauncher.Failed.class),
            entry("VIEW_ANSWER", FromLauncher.ViewAnswer.class),
            entry("VIEW_COMMITTED", FromLauncher.ViewCommitted.class)));
  }

  @Test
  void typesToTheLauncherAgree() {
    assertSameTypes(
        "launcher.h",
        "from_daemon",
        ToLauncher.class,
        Map.ofEntries(
            entry("WRITE", ToLauncher.Write.class),
            entry("EXIT", ToLauncher.Exit.class),
            entry("DIE", ToLauncher.Die.class),
            entry("EXEC", ToLauncher.Exec.class),
            entry("READ", ToLauncher.Read.class),
            entry("SEEK_INPUT", ToLauncher.SeekInput.class),
            entry("SIGNAL_ACK", ToLauncher.SignalAck.class),
            entry("CATCH_USER_SIGNALS", ToLauncher.CatchUserSignals.class),
            entry("RESUME", ToLauncher.Resume.class),
            entry("RAW", ToLauncher.Raw.class),
            entry("INSPECT", ToLauncher.Inspect.class),
            entry("PLACE_TOKEN", ToLauncher.PlaceToken.class),
            entry("REMOVE_TOKEN", ToLauncher.RemoveToken.class),
            entry("GUARD_TARGET", ToLauncher.GuardTarget.class),
            entry("REVALIDATE", ToLauncher.Revalidate.class),
            entry("SPAWN", ToLauncher.Spawn.class),
            entry("OPEN", ToLauncher.Open.class),
            entry("FETCH", ToLauncher.Fetch.class),
            entry("CAPTURE", ToLauncher.Capture.class),
            entry("OPEN_TEMPORARY", ToLauncher.OpenTemporary.class),
            entry("COMMIT_FILES", ToLauncher.CommitFiles.class),
            entry("VIEW_QUERY", ToLauncher.ViewQuery.class),
            entry("COMMIT_VIEW", ToLauncher.CommitView.class)));
  }

  @Test
  void limitsAgree() {
    assertCompiles(
        "launcher.h",
        equal("MAX_FRAME", Limits.MAX_FRAME_BYTES)
            + equal("MAX_REQUEST", Limits.MAX_REQUEST_BYTES)
            + equal("CHUNK", Limits.CHUNK_BYTES));
    assertCompiles(
        "supervisor.c",
        equal("FIRST_CREDIT", ToJob.Credit.INITIAL_BYTES)
            + equal("FRAME_COST", ToJob.Credit.FRAME_COST_BYTES));
  }

  /** A detached start holds every field that an attached start does. */
  @Test
  void theSupervisorDecodesEveryFieldOfADetachedStart() throws IOException {
    Launch launch =
        new Launch(
            new Program(
                Bytes.list("cc", "", "-c"),
                Environment.EMPTY.with("A", Bytes.of("1")),
                Bytes.of("/bin/sh")),
            027,
            6,
            new Launch.Streams(
                Launch.StreamKind.DEV_NULL,
                Launch.StreamKind.PIPE,
                Launch.StreamKind.SAME_AS_STDOUT,
                new TerminalSize(24, 80)),
            new Launch.Location(
                Bytes.of("/src"),
                Bytes.list("a.c", "a.h"),
                List.of(new Directory(Bytes.of("/lib"), new Directory.Identity(7, 8, 9)))));
    ToJob.Detach detach =
        new ToJob.Detach(
            new ToJob.Start(
                1L << 40,
                19,
                true,
                4096,
                "ann",
                new ToJob.MemoryLimit(77, Bytes.of("/cg")),
                launch),
            Bytes.of("/runs/1"),
            new DetachedOptions(
                60_000,
                Bytes.of("out"),
                Bytes.of("err"),
                DetachedOptions.WriteMode.APPEND,
                Bytes.of("a b"),
                ByteBuffer.wrap("true".getBytes(US_ASCII))));
    try (FileChannel file =
        FileChannel.open(
            scratch.resolve("frame"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      file.write(detach.toFrame());
    }
    assertThat(
            shell.out(
                "$CC -o ~/print tests/src/test/c/print_launch.c jsh/src/main/c/common/*.c jobd/src/main/c/supervisor/launch.c && ~/print <~/frame"))
        .isEqualTo(
            """
            lease 1099511627776
            nice 19
            kill tree 1
            free space 4096
            memory 77 /cg
            argv [cc] [] [-c]
            environment [A=1]
            shell /bin/sh
            umask 27
            ignored signals 6
            streams 1 2 3
            window 24 80
            directory /src
            inputs [a.c] [a.h]
            check /lib 7 8 9
            time limit 60000
            output out err 1
            host file a b
            script true
            """);
  }

  /**
   * Each C constant must be the type that its message is encoded with, and none may be left out.
   */
  private void assertSameTypes(
      String header, String cEnum, Class<?> family, Map<String, Class<? extends Message>> types) {
    assertThat(family.getPermittedSubclasses())
        .allMatch(type -> types.containsValue(type) || BETWEEN_DAEMONS.contains(type));
    StringBuilder code = new StringBuilder();
    types.forEach(
        (name, type) -> code.append(equal(name, ((Message) sample(type)).toFrame().get(4))));
    code.append("void covers_all(enum " + cEnum + " type) { switch (type) {");
    types.keySet().forEach(name -> code.append(" case " + name + ":;"));
    assertCompiles(header, code + "} }");
  }

  private static String equal(String constant, int value) {
    return "_Static_assert(%1$s == %2$d, \"%1$s is %2$d in Java\");\n".formatted(constant, value);
  }

  private void assertCompiles(String include, String code) {
    shell
        .with("CODE", "#include \"" + include + "\"\n" + code)
        .out("$CC -fsyntax-only -Werror=switch -xc - <<<\"$CODE\"");
  }

  /** Returns any valid value of a message, or of one of its fields. */
  private static Object sample(Class<?> type) {
    if (type.isEnum()) {
      return type.getEnumConstants()[0];
    }
    if (!type.isRecord()) {
      return Map.of(
              int.class,
              1,
              long.class,
              1L,
              boolean.class,
              false,
              String.class,
              "",
              ByteBuffer.class,
              ByteBuffer.allocate(0),
              Optional.class,
              Optional.empty(),
              List.class,
              List.of(),
              Map.class,
              Map.of())
          .get(type);
    }
    Class<?>[] fields =
        Arrays.stream(type.getRecordComponents())
            .map(RecordComponent::getType)
            .toArray(Class<?>[]::new);
    try {
      Object[] values = Arrays.stream(fields).map(CFramesIT::sample).toArray();
      if (type == Program.class || type == Invocation.class) {
        values[0] = Bytes.list("true"); // argv cannot be empty
      }
      return type.getConstructor(fields).newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot make a " + type, e);
    }
  }
}
