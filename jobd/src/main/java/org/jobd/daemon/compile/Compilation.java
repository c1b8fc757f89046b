package org.jobd.daemon.compile;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.launcher.Builds;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.transfer.Shipment;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Window;
import org.jobd.jsh.resource.Needs;
import org.jobd.jsh.resource.Shipping;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromLauncher;
import org.jspecify.annotations.Nullable;

/**
 * A job that calls a compiler: finds the hosts that have the same one, and ships the compile to
 * them if it can be.
 */
public final class Compilation {
  private static final long WARNING_MILLIS = 600_000;

  private final Toolchains toolchains;
  private final Builds builds;
  private final Launcher launcher;
  private final Request request;
  private final Toolchain toolchain;
  private Optional<String> obstacle = Optional.empty();
  private @Nullable CompileInput input;

  /** Returns nothing for a job that is not known to call a compiler. */
  public static Optional<Compilation> of(
      Toolchains toolchains, Builds builds, Launcher launcher, Request request) {
    return request.freight() instanceof Freight.CallsCompiler call
        ? Optional.of(new Compilation(toolchains, builds, launcher, request, call))
        : Optional.empty();
  }

  private Compilation(
      Toolchains toolchains,
      Builds builds,
      Launcher launcher,
      Request request,
      Freight.CallsCompiler call) {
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

  /** Compares the hosts' compilers if that is due, which may take a moment. */
  public void prepare(Needs needs, Consumer<Event> prepared) {
    toolchain.survey(
        needs,
        environment(),
        () -> {
          obstacle = findObstacle();
          boolean ships =
              obstacle.isEmpty() && !(request.freight() instanceof Freight.UsesCompiler);
          prepared.accept(
              new Event.Prepared(
                  ships
                      ? needs.shipping(
                          new Shipping(
                              toolchain.equalHosts(),
                              request.freight() instanceof Freight.CompileLine))
                      : needs,
                  obstacle.or(() -> differences(List.copyOf(needs.hosts())))));
        });
  }

  /**
   * Only a compile that is the whole job has its words for certain. One in a line is judged when it
   * is called.
   */
  private Optional<String> findObstacle() {
    if (!(request.freight() instanceof Freight.OneCompile one)) {
      return toolchain.obstacle();
    }
    // clang records $PWD if that leads here, which only the caller's own process can tell.
    boolean recordsPwd =
        toolchain.driver() == Compile.Driver.CLANG
            && one.compile().has("-g")
            && environment().has("PWD")
            && !environment().get("PWD").equals(launcher.invocation().directory().path());
    return Optional.of(one.compile().obstacle())
        .filter(why -> !why.isEmpty())
        .or(toolchain::obstacle)
        .or(
            () ->
                recordsPwd
                    ? Optional.of("$PWD is not the directory's real path")
                    : Optional.empty());
  }

  private Optional<String> differences(List<String> hosts) {
    List<String> differing = hosts.stream().filter(toolchain::differsAt).toList();
    return differing.isEmpty()
        ? Optional.empty()
        : Optional.of(toolchain.compiler() + " differs on " + Text.some(differing));
  }

  /**
   * The job starts on a host that sees its directory, and so uses that host's compiler whatever it
   * is.
   */
  public void startsUnshipped(String host, Needs needs) {
    if (toolchain.differsAt(host) && builds.isWarningDue(launcher, toolchain, WARNING_MILLIS)) {
      launcher.complain(
          "jsh",
          "warning: "
              + toolchain.compiler()
              + " on "
              + host
              + " differs from this host's; install the same, or leave that host out with JSH_HOSTS");
    }
    if ((request.verbose() || builds.of(launcher).isPresent())
        && !(request.freight() instanceof Freight.UsesCompiler)) {
      List<String> unused = toolchains.runner.node().placement().blindHosts(needs);
      if (!unused.isEmpty()
          && (obstacle.isPresent()
              || request.verbose()
              || unused.stream().allMatch(toolchain::differsAt))) {
        obstacle
            .or(() -> differences(unused))
            .ifPresent(why -> builds.notShipped(launcher, request, why));
      }
    }
  }

  /** Returns the command that compiles the preprocessed input in a scratch directory. */
  public Launch shippedLaunch(String host) {
    Compile compile = ((Freight.OneCompile) request.freight()).compile();
    if (request.verbose()) {
      launcher.complain(
          "jsh", "its input is shipped to " + host + ", which has the same " + compile.compiler());
    }
    input =
        input != null
            ? input
            : new CompileInput(
                toolchains.preprocessors, launcher, compile, environment(), toolchain);
    return new Launch(
        new Program(
            compile.compiling(input.driver(), launcher.invocation().directory().path()),
            environment(),
            Bytes.EMPTY),
        request.launch().umask(),
        0,
        new Launch.Streams(
            Launch.Plumbing.DEV_NULL,
            Launch.Plumbing.PIPE,
            Launch.Plumbing.SAME_AS_STDOUT,
            Window.NONE),
        Launch.Place.of(Launch.Place.SCRATCH));
  }

  public void upload(Shipment shipment) {
    requireNonNull(input).sendTo(shipment);
  }

  public void captured(FromLauncher.Captured done) {
    if (input != null) {
      input.captured(done);
    }
  }

  public void distrust(String host) {
    toolchain.doubt(host);
  }

  /** Its attempt is over, and another may follow. */
  public void pause() {
    if (input != null) {
      input.pause();
    }
  }

  /** It is to run here. */
  public void close() {
    if (input != null) {
      input.close();
    }
  }
}
