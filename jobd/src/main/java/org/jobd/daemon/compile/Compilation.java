package org.jobd.daemon.compile;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.launcher.Builds;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.transfer.Transfer;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.ShippingHosts;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromLauncher;
import org.jspecify.annotations.Nullable;

/**
 * The compiler-related part of one job: finds the hosts that have the same compiler, and ships the
 * compile to one of them if possible.
 */
public final class Compilation {
  private static final long WARNING_PERIOD_MILLIS = 600_000;

  private final Toolchains toolchains;
  private final Builds builds;
  private final Launcher launcher;
  private final Request request;
  private final Toolchain toolchain;
  private Optional<String> whyUnshippable = Optional.empty();
  private @Nullable CompileInput input;

  /** Returns empty if the job is not known to call a compiler. */
  public static Optional<Compilation> of(
      Toolchains toolchains, Builds builds, Launcher launcher, Request request) {
    return request.transferSpec() instanceof TransferSpec.CallsCompiler call
        ? Optional.of(new Compilation(toolchains, builds, launcher, request, call))
        : Optional.empty();
  }

  private Compilation(
      Toolchains toolchains,
      Builds builds,
      Launcher launcher,
      Request request,
      TransferSpec.CallsCompiler call) {
    this.toolchains = toolchains;
    this.builds = builds;
    this.launcher = launcher;
    this.request = request;
    this.toolchain =
        toolchains.of(launcher.user(), call.compiler(), call.language(), environment());
  }

  private Environment environment() {
    return request.launch().program().environment();
  }

  /** Finds where the job may be shipped. Comparing compilers, if due, delays the callback. */
  public void prepare(Constraints constraints, Consumer<Event> prepared) {
    toolchain.refresh(
        constraints,
        environment(),
        () -> {
          whyUnshippable = findWhyUnshippable();
          boolean shippable =
              whyUnshippable.isEmpty()
                  && !(request.transferSpec() instanceof TransferSpec.UsesCompiler);
          prepared.accept(
              new Event.Prepared(
                  shippable
                      ? constraints.withShippingHosts(
                          new ShippingHosts(
                              constraints.shippingHosts().views(),
                              toolchain.matchingHosts(),
                              request.transferSpec() instanceof TransferSpec.CompileLine))
                      : constraints,
                  whyUnshippable.or(() -> describeDifferences(List.copyOf(constraints.hosts())))));
        });
  }

  /**
   * Returns why the compile cannot be shipped. The arguments are checked only if the compile is the
   * whole job. A compile inside a shell line is checked later, when the shell runs it.
   */
  private Optional<String> findWhyUnshippable() {
    if (!(request.transferSpec() instanceof TransferSpec.OneCompile one)) {
      return toolchain.whyUnshippable();
    }
    // clang records $PWD if it names the working directory, which only the caller's process can
    // test.
    boolean recordsPwd =
        toolchain.family() == Compile.Family.CLANG
            && one.compile().hasOption("-g")
            && environment().has("PWD")
            && !environment().get("PWD").equals(launcher.invocation().directory().path());
    return one.compile()
        .whyNotShippable()
        .or(toolchain::whyUnshippable)
        .or(
            () ->
                recordsPwd
                    ? Optional.of("$PWD is not the directory's real path")
                    : Optional.empty());
  }

  private Optional<String> describeDifferences(List<String> hosts) {
    List<String> differing = hosts.stream().filter(toolchain::differsAt).toList();
    return differing.isEmpty()
        ? Optional.empty()
        : Optional.of(toolchain.compiler() + " differs on " + Text.abbreviateList(differing));
  }

  /**
   * Reports a job that has run on a host which sees its directory, and so has used that host's
   * compiler even if it differs. Warns of a difference, and records why the other hosts were not
   * used.
   */
  public void ranUnshipped(String host, Constraints constraints) {
    if (toolchain.differsAt(host)
        && builds.isWarningDue(launcher, toolchain, WARNING_PERIOD_MILLIS)) {
      launcher.printError(
          "jsh",
          "warning: "
              + toolchain.compiler()
              + " on "
              + host
              + " differs from this host's; install the same, or leave that host out with JSH_HOSTS");
    }
    if ((request.verbose() || builds.of(launcher).isPresent())
        && !(request.transferSpec() instanceof TransferSpec.UsesCompiler)) {
      List<String> unusedHosts =
          toolchains.context.node().placement().hostsWithoutDirectories(constraints);
      if (!unusedHosts.isEmpty()
          && (whyUnshippable.isPresent()
              || request.verbose()
              || unusedHosts.stream().allMatch(toolchain::differsAt))) {
        whyUnshippable
            .or(() -> describeDifferences(unusedHosts))
            .ifPresent(why -> builds.recordNotShipped(launcher, request, why));
      }
    }
  }

  /** Returns the command that compiles the preprocessed input in a scratch directory. */
  public Launch shippedLaunch(String host) {
    Compile compile = ((TransferSpec.OneCompile) request.transferSpec()).compile();
    if (request.verbose()) {
      launcher.printError(
          "jsh", "its input is shipped to " + host + ", which has the same " + compile.compiler());
    }
    input =
        input != null
            ? input
            : new CompileInput(
                toolchains.preprocessors, launcher, compile, environment(), toolchain);
    return new Launch(
        new Program(
            compile.compileCommand(input.family(), launcher.invocation().directory().path()),
            environment(),
            Bytes.EMPTY),
        request.launch().umask(),
        0,
        new Launch.Streams(
            Launch.StreamKind.DEV_NULL,
            Launch.StreamKind.PIPE,
            Launch.StreamKind.SAME_AS_STDOUT,
            TerminalSize.NONE),
        Launch.Location.of(Launch.Location.SCRATCH));
  }

  public void upload(Transfer transfer) {
    requireNonNull(input).sendTo(transfer);
  }

  public void captured(FromLauncher.Captured done) {
    if (input != null) {
      input.captured(done);
    }
  }

  public void invalidateFingerprint(String host) {
    toolchain.invalidate(host);
  }

  /** Called when an attempt is over. Another attempt may follow. */
  public void attemptEnded() {
    if (input != null) {
      input.releasePermit();
    }
  }

  /** Called when the job will run on the submitting host, and needs no preprocessed input. */
  public void close() {
    if (input != null) {
      input.close();
    }
  }
}
