package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jobd.daemon.core.Job;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.Shipping;
import org.jobd.jsh.job.Text;
import org.jobd.jsh.job.Window;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * A compile, or a line that holds one. It goes to hosts that see its directory as any job does, and
 * as preprocessed input to those that have the same compiler. Anything but a silent success there
 * is compiled again here, so that whatever the user reads comes from a local compiler.
 */
final class CompileCargo implements Cargo {
  /** Input with any of these in it makes another object elsewhere, or may. */
  private static final Map<String, String> HAZARDS =
      Map.of(
          "incbin", "it uses .incbin",
          ".include ", "its assembly may include a file",
          ".include\\", "its assembly may include a file",
          "pch_preprocess", "it uses a precompiled header",
          "#pragma clang module", "it uses modules",
          "__builtin_COLUMN", "it records columns",
          "__builtin_source_location", "it records columns");

  private static final int LONGEST_HAZARD = 32;

  private final LocalServer server;
  private final Client client;
  private final Request request;
  private final Compile compile;
  private final @Nullable Program inPlace;
  private final @Nullable RunningBuild build;
  private final Toolchain toolchain;
  private String obstacle;
  private Gate.@Nullable Pass pass;
  private FromLauncher.@Nullable Captured input;
  private @Nullable Shipment shipment;
  private boolean capturing;
  private String tail = "";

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
    this.toolchain = server.toolchains.of(client.user(), compile, environment());
    // Only the compile itself has its words for certain.
    this.obstacle = inPlace == null || compile.forThisCpu() ? compile.obstacle() : "";
  }

  private Environment environment() {
    return request.launch().program().environment();
  }

  @Override
  public void plan(Needs needs, Consumer<Needs> planned) {
    if (compile.forThisCpu()) {
      planned.accept(needs.on(server.services.roll().self()));
      return;
    }
    toolchain.survey(
        needs,
        environment(),
        () -> {
          // clang records $PWD if that leads here, which only the caller's own process can tell.
          if (obstacle.isEmpty()
              && inPlace == null
              && toolchain.isClang()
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
    Launch.Streams streams =
        new Launch.Streams(
            Launch.Plumbing.DEV_NULL,
            Launch.Plumbing.PIPE,
            Launch.Plumbing.SAME_AS_STDOUT,
            Window.NONE);
    Program program =
        new Program(
            compile.compiling(toolchain.isClang(), client.invocation().directory().path()),
            environment(),
            Bytes.EMPTY);
    return new Launch(
        program, request.launch().umask(), 0, streams, Launch.Place.of(Launch.Place.SCRATCH));
  }

  /** Of a compile that runs in its own directory. */
  private void explain(Job job, String host) {
    if (toolchain.differsAt(host)
        && (build != null
            ? build.isFirst("compiler " + compile.compiler())
            : toolchain.warningIsDue())) {
      client.complain(
          "jsh",
          "warning: "
              + compile.compiler()
              + " on "
              + host
              + " differs from this host's; install the same, or leave that host out with JSH_HOSTS");
    }
    if (request.verbose() || build != null) {
      List<String> blind = server.services.node().placement().blindHosts(job.needs());
      List<String> others = blind.stream().filter(toolchain::differsAt).toList();
      if (compile.forThisCpu() || (!blind.isEmpty() && !obstacle.isEmpty())) {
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
  public void load(Shipment next) {
    shipment = next;
    if (input != null) {
      send(next, input);
    } else if (pass == null && !capturing) {
      Program program =
          new Program(compile.preprocessing(toolchain.isClang()), environment(), Bytes.EMPTY);
      pass =
          server.preprocessors.enter(
              () -> {
                capturing = true;
                client.order(
                    new ToLauncher.Capture(
                        program, toolchain.stampsAt(server.services.roll().self())));
              });
    }
  }

  @Override
  public void captured(FromLauncher.Captured captured) {
    if (shipment == null || input != null) {
      throw new MalformedFrameException("a program's output was reported unasked");
    }
    close();
    input = captured;
    send(shipment, captured);
  }

  private void send(Shipment to, FromLauncher.Captured captured) {
    if (captured.stale()) {
      doubt(server.services.roll().self());
      to.abort("this host's " + compile.compiler() + " has changed");
    } else if (!captured.clean()) {
      to.abort("its preprocessor has something to say");
    } else if (!toolchain.equalHosts().contains(to.host())) {
      to.abort(compile.compiler() + " has changed");
    } else {
      tail = "";
      Freight.Item source =
          new Freight.Item(new Bytes("/proc/self/fd/" + captured.fd()), Compile.INPUT);
      to.send(
          new Freight.Files(
              List.of(source), List.of(new Freight.Item(compile.output(), Compile.OBJECT))),
          toolchain.stampsAt(to.host()),
          this::hazardIn);
    }
  }

  private String hazardIn(ByteBuffer piece) {
    byte[] bytes = new byte[piece.remaining()];
    piece.duplicate().get(bytes);
    String text = tail.concat(new String(bytes, ISO_8859_1));
    tail = text.substring(Math.max(0, text.length() - LONGEST_HAZARD));
    for (Map.Entry<String, String> hazard : HAZARDS.entrySet()) {
      if (text.contains(hazard.getKey())) {
        return hazard.getValue();
      }
    }
    return "";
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
  public boolean belongsHere() {
    return compile.forThisCpu();
  }

  @Override
  public boolean runHere(String why) {
    close();
    if (inPlace != null) {
      if (request.verbose()) {
        client.complain("jsh", "running in place, with each compile a job of its own");
      }
      client.exec(new ToLauncher.Exec(inPlace, Bytes.EMPTY, false));
    } else {
      List<String> others = request.needs().hosts().stream().filter(toolchain::differsAt).toList();
      tellStayed(
          !obstacle.isEmpty()
              ? obstacle
              : shipment == null && !others.isEmpty()
                  ? compile.compiler() + " differs on " + Text.some(others)
                  : why);
      client.runAtHome(request.launch().program());
    }
    return true;
  }

  @Override
  public void close() {
    if (pass != null) {
      pass.leave();
    }
    pass = null;
  }
}
