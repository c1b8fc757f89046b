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
  private enum Step implements State {
    QUEUED,
    INSPECTING,
    CHECKING,
    PREPROCESSING
  }

  /** The launcher holds the preprocessed input open at this file descriptor. */
  private record Shippable(int fd) implements State {}

  private record Unshippable(String reason) implements State {}

  private final Throttle preprocessors;
  private final Launcher launcher;
  private final Compile compile;
  private final Environment environment;
  private final Toolchain toolchain;
  private final Compile.Family family;
  private State state = new Unstarted();
  private Throttle.@Nullable Permit permit;
  private @Nullable Transfer transfer;

  CompileInput(
      Throttle preprocessors,
      Launcher launcher,
      Compile compile,
      Environment environment,
      Toolchain toolchain) {
    this.preprocessors = preprocessors;
    this.launcher = launcher;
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
      state = Step.QUEUED;
      permit = preprocessors.request(granted -> inspectFiles());
    } else {
      uploadOrAbort();
    }
  }

  /**
   * Checks that the source and the output are regular files. A source that is a pipe could be read
   * only once. If a file has any problem the compile is not shipped, so that the compiler reports
   * it in its own words.
   */
  private void inspectFiles() {
    state = Step.INSPECTING;
    String notPlain = "it does not compile one plain file to another";
    requireFile(compile.source(), file -> file.kind() == Kind.FILE, notPlain);
    requireFile(
        compile.output(),
        file -> file.kind() == Kind.FILE || file.kind() == Kind.MISSING,
        notPlain);
    if (family == Compile.Family.CLANG) {
      compile
          .precompiledHeaders()
          .forEach(
              header ->
                  requireFile(
                      header, file -> file.kind() == Kind.MISSING, "it uses a precompiled header"));
    }
    // The launcher answers in order, so this callback runs after all the checks above.
    launcher.fetch(
        Paths.dirname(compile.output()),
        0,
        0,
        folder -> {
          if (folder.kind() != Kind.DIRECTORY || !folder.writable()) {
            finish(new Unshippable(notPlain));
          } else if (state == Step.INSPECTING) {
            run(compile.failsOnWarnings() ? Step.CHECKING : Step.PREPROCESSING);
          }
        });
  }

  private void requireFile(Bytes path, Predicate<FromLauncher.Fetched> condition, String reason) {
    launcher.fetch(
        path,
        0,
        0,
        file -> {
          if (!condition.test(file)) {
            finish(new Unshippable(reason));
          }
        });
  }

  private void run(Step step) {
    state = step;
    List<Bytes> command =
        step == Step.CHECKING
            ? compile.syntaxCheckCommand(family)
            : compile.preprocessCommand(family);
    launcher.order(
        new ToLauncher.Capture(
            new Program(command, environment, Bytes.EMPTY), toolchain.ownStamps()));
  }

  void captured(FromLauncher.Captured done) {
    if (state != Step.CHECKING && state != Step.PREPROCESSING) {
      return;
    }
    if (done.stale()) {
      toolchain.invalidateOwn();
      finish(new Unshippable("this host's " + compile.compiler() + " has changed"));
    } else if (!done.clean()) {
      finish(
          new Unshippable(
              state == Step.CHECKING
                  ? "it has warnings or errors"
                  : "its preprocessor has something to say"));
    } else if (state == Step.CHECKING) {
      run(Step.PREPROCESSING);
    } else {
      finish(new Shippable(done.fd()));
    }
  }

  private void finish(State outcome) {
    if (state instanceof Step) {
      state = outcome;
      releasePermit();
      uploadOrAbort();
    }
  }

  private void uploadOrAbort() {
    Transfer target = requireNonNull(transfer);
    if (state instanceof Unshippable unshippable) {
      target.abort(unshippable.reason);
    } else if (state instanceof Shippable && !toolchain.matchingHosts().contains(target.host())) {
      target.abort(compile.compiler() + " has changed");
    } else if (state instanceof Shippable shippable) {
      target.upload(
          new TransferSpec.Files(
              List.of(
                  new TransferSpec.FileMapping(
                      new Bytes("/proc/self/fd/" + shippable.fd), Compile.INPUT)),
              List.of(new TransferSpec.FileMapping(compile.output(), Compile.OBJECT))),
          toolchain.stampsAt(target.host()),
          new InputScan(family)::scan);
    }
  }

  /** Releases the preprocessor permit, so that a suspended launcher cannot block other compiles. */
  void releasePermit() {
    state = state == Step.QUEUED ? new Unstarted() : state;
    if (permit != null) {
      permit.release();
    }
  }

  /** Starts no further steps, because the job will run on the submitting host. */
  void close() {
    state = new Unshippable("it is no longer wanted");
    releasePermit();
  }
}
