package org.jobd.daemon.compile;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Predicate;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.transfer.Transfer;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.FromLauncher.Fetched.Kind;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * The preprocessed input of a shipped compile. The launcher runs the preprocessor once a CPU is
 * free, and the result is uploaded. Preprocessing happens once, however many hosts are tried, and
 * continues between attempts.
 */
final class CompileInput {
  private sealed interface State {}

  private record Unstarted() implements State {}

  /** Preprocessing is waiting for a CPU, or the launcher is carrying out one of its steps. */
  private enum Working implements State {
    QUEUED,
    INSPECTING,
    CHECKING,
    PREPROCESSING
  }

  /** The launcher holds the preprocessed input open at this file descriptor. */
  private record Ready(int fd) implements State {}

  private record Unshippable(String reason) implements State {}

  private final Throttle preprocessors;
  private final Launcher client;
  private final Compile compile;
  private final Environment environment;
  private final Toolchain toolchain;
  private final Compile.Family family;
  private State state = new Unstarted();
  private Throttle.@Nullable Permit permit;
  private @Nullable Transfer transfer;

  CompileInput(
      Throttle preprocessors,
      Launcher client,
      Compile compile,
      Environment environment,
      Toolchain toolchain) {
    this.preprocessors = preprocessors;
    this.client = client;
    this.compile = compile;
    this.environment = environment;
    this.toolchain = toolchain;
    this.family = toolchain.family();
  }

  Compile.Family family() {
    return family;
  }

  void sendTo(Transfer next) {
    transfer = next;
    if (state instanceof Unstarted) {
      state = Working.QUEUED;
      permit = preprocessors.request(granted -> inspect());
    } else {
      deliver();
    }
  }

  /**
   * Checks that the source and the output are regular files. A source that is a pipe could be read
   * only once. If a file has any problem the compile is not shipped, so that the compiler reports
   * it in its own words.
   */
  private void inspect() {
    state = Working.INSPECTING;
    String notPlain = "it does not compile one plain file to another";
    require(compile.source(), file -> file.kind() == Kind.FILE, notPlain);
    require(
        compile.output(),
        file -> file.kind() == Kind.FILE || file.kind() == Kind.MISSING,
        notPlain);
    if (family == Compile.Family.CLANG) {
      compile
          .precompiledHeaders()
          .forEach(
              header ->
                  require(
                      header, file -> file.kind() == Kind.MISSING, "it uses a precompiled header"));
    }
    // The launcher answers in order, so this callback runs after all the checks above.
    client.fetch(
        Paths.dirname(compile.output()),
        0,
        0,
        folder -> {
          if (folder.kind() != Kind.DIRECTORY || !folder.writable()) {
            finish(new Unshippable(notPlain));
          } else if (state == Working.INSPECTING) {
            run(compile.failsOnWarnings() ? Working.CHECKING : Working.PREPROCESSING);
          }
        });
  }

  private void require(Bytes path, Predicate<FromLauncher.Fetched> condition, String otherwise) {
    client.fetch(
        path,
        0,
        0,
        file -> {
          if (!condition.test(file)) {
            finish(new Unshippable(otherwise));
          }
        });
  }

  private void run(Working step) {
    state = step;
    List<Bytes> command =
        step == Working.CHECKING
            ? compile.syntaxCheckCommand(family)
            : compile.preprocessCommand(family);
    client.order(
        new ToLauncher.Capture(
            new Program(command, environment, Bytes.EMPTY), toolchain.ownStamps()));
  }

  void captured(FromLauncher.Captured done) {
    if (state != Working.CHECKING && state != Working.PREPROCESSING) {
      return;
    }
    if (done.stale()) {
      toolchain.doubtOwn();
      finish(new Unshippable("this host's " + compile.compiler() + " has changed"));
    } else if (!done.clean()) {
      finish(
          new Unshippable(
              state == Working.CHECKING
                  ? "it has warnings or errors"
                  : "its preprocessor has something to say"));
    } else if (state == Working.CHECKING) {
      run(Working.PREPROCESSING);
    } else {
      finish(new Ready(done.fd()));
    }
  }

  private void finish(State outcome) {
    if (state instanceof Working) {
      state = outcome;
      pause();
      deliver();
    }
  }

  private void deliver() {
    Transfer to = requireNonNull(transfer);
    if (state instanceof Unshippable unshippable) {
      to.abort(unshippable.reason);
    } else if (state instanceof Ready && !toolchain.equalHosts().contains(to.host())) {
      to.abort(compile.compiler() + " has changed");
    } else if (state instanceof Ready ready) {
      to.upload(
          new TransferSpec.Files(
              List.of(
                  new TransferSpec.FileMapping(
                      new Bytes("/proc/self/fd/" + ready.fd), Compile.INPUT)),
              List.of(new TransferSpec.FileMapping(compile.output(), Compile.OBJECT))),
          toolchain.stampsAt(to.host()),
          new InputScan(family)::read);
    }
  }

  /** Releases the preprocessor permit, so that a suspended launcher cannot block other compiles. */
  void pause() {
    state = state == Working.QUEUED ? new Unstarted() : state;
    if (permit != null) {
      permit.release();
    }
  }

  /** Starts no further steps, because the job will run on the submitting host. */
  void close() {
    state = new Unshippable("it is no longer wanted");
    pause();
  }
}
