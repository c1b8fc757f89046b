package org.jobd.daemon.local;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.Job;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.Shipping;
import org.jobd.jsh.job.Text;
import org.jobd.jsh.job.Window;
import org.jobd.jsh.wire.FromLauncher;
import org.jspecify.annotations.Nullable;

/**
 * A compile, or a line that holds one. It goes to hosts that see its directory as any job does, and
 * as preprocessed input to those that have the same compiler. Anything but a silent success there
 * is compiled again here, so that whatever the user reads comes from a local compiler.
 */
final class CompileCargo implements Cargo {

  private final LocalServer server;
  private final Client client;
  private final Request request;
  private final Compile compile;
  private final @Nullable Program inPlace;
  private final @Nullable RunningBuild build;
  private final Toolchain toolchain;
  private String obstacle;
  private @Nullable CompileInput input;

  /** Only a line has a program to run in place. */
  CompileCargo(
      LocalServer server,
      Client client,
      Request request,
      Compile compile,
      @Nullable Program inPlace) {
    this.server = server;
    this.client = client;
    this.request = request;
    this.compile = compile;
    this.inPlace = inPlace;
    this.build = server.buildOf(client.invocation(), client.user());
    this.toolchain =
        server.toolchains.of(client.user(), compile.compiler(), compile.language(), environment());
    // Only the compile itself has its words for certain.
    this.obstacle = inPlace == null ? compile.obstacle() : "";
  }

  private Environment environment() {
    return request.launch().program().environment();
  }

  @Override
  public void plan(Needs needs, Consumer<Needs> planned) {
    toolchain.survey(
        needs,
        environment(),
        () -> {
          obstacle = obstacle.isEmpty() ? toolchain.obstacle().orElse("") : obstacle;
          // clang records $PWD if that leads here, which only the caller's own process can tell.
          if (obstacle.isEmpty()
              && inPlace == null
              && toolchain.driver() == Compile.Driver.CLANG
              && compile.has("-g")
              && environment().has("PWD")
              && !environment().get("PWD").equals(client.invocation().directory().path())) {
            obstacle = "$PWD is not the directory's real path";
          }
          planned.accept(
              obstacle.isEmpty()
                  ? needs.shipping(new Shipping(toolchain.equalHosts(), inPlace != null))
                  : needs);
        });
  }

  @Override
  public @Nullable Launch granted(Job job, Job.Grant grant) {
    if (!grant.checks().isEmpty()) {
      explain(job, grant.host());
      return null;
    }
    if (request.verbose()) {
      client.complain(
          "jsh",
          "its input is shipped to " + grant.host() + ", which has the same " + compile.compiler());
    }
    input =
        input != null ? input : new CompileInput(server, client, compile, environment(), toolchain);
    Launch.Streams streams =
        new Launch.Streams(
            Launch.Plumbing.DEV_NULL,
            Launch.Plumbing.PIPE,
            Launch.Plumbing.SAME_AS_STDOUT,
            Window.NONE);
    Program program =
        new Program(
            compile.compiling(input.driver(), client.invocation().directory().path()),
            environment(),
            Bytes.EMPTY);
    return new Launch(
        program, request.launch().umask(), 0, streams, Launch.Place.of(Launch.Place.SCRATCH));
  }

  /** Of a compile that runs in its own directory. */
  private void explain(Job job, String host) {
    toolchain.warnIfItDiffers(host, client, build);
    if (request.verbose() || build != null) {
      List<String> blind = server.services.node().placement().blindHosts(job.needs());
      List<String> others = blind.stream().filter(toolchain::differsAt).toList();
      if (!blind.isEmpty() && !obstacle.isEmpty()) {
        tellStayed(obstacle);
      } else if (!others.isEmpty() && (request.verbose() || others.size() == blind.size())) {
        tellStayed(compile.compiler() + " differs on " + Text.some(others));
      }
    }
  }

  private void tellStayed(String why) {
    if (request.verbose()) {
      client.complain("jsh", "not shipped: " + why);
    }
    if (build != null) {
      build.stayed(why);
    }
  }

  @Override
  public void load(Shipment shipment) {
    requireNonNull(input).sendTo(shipment);
  }

  @Override
  public void captured(FromLauncher.Captured done) {
    if (input != null) {
      input.captured(done);
    }
  }

  @Override
  public String objection(Result result, boolean spoke) {
    return result.status() != 0
        ? "it failed there, and was compiled again"
        : spoke ? "it gave warnings there, and was compiled again" : "";
  }

  @Override
  public void doubt(String host) {
    toolchain.doubt(host);
  }

  @Override
  public boolean mayRunHere() {
    return true;
  }

  @Override
  public Optional<Program> inPieces() {
    return Optional.ofNullable(inPlace);
  }

  @Override
  public String staysHere(String why) {
    List<String> others = request.needs().hosts().stream().filter(toolchain::differsAt).toList();
    String reason =
        !obstacle.isEmpty()
            ? obstacle
            : input == null && !others.isEmpty()
                ? compile.compiler() + " differs on " + Text.some(others)
                : why;
    if (input != null) {
      input.close();
    }
    tellStayed(reason);
    return reason;
  }

  @Override
  public void pause() {
    if (input != null) {
      input.pause();
    }
  }
}
