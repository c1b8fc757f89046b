package org.jobd.daemon.local;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Paths;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** Has a launcher preprocess a compile, when there is a CPU for that, and ships what comes out. */
final class CompileInput {
  /** gcc loses these when it resolves only directives, and leaves no trace of that. */
  private static final List<Bytes> LOST_PRAGMAS =
      Bytes.list("push_macro", "pop_macro", "message", "redefine_extname");

  private final LocalServer server;
  private final Client client;
  private final Compile compile;
  private final Environment environment;
  private final Toolchain toolchain;
  private final Queue<Consumer<Boolean>> searches = new ArrayDeque<>();
  private Compile.Method method;
  private Gate.@Nullable Pass pass;
  private boolean capturing;
  private boolean plainFiles;
  private FromLauncher.@Nullable Captured captured;
  private @Nullable Shipment shipment;

  /** The input may be good if it is preprocessed in full. */
  private boolean unfit;

  CompileInput(
      LocalServer server,
      Client client,
      Compile compile,
      Environment environment,
      Toolchain toolchain) {
    this.server = server;
    this.client = client;
    this.compile = compile;
    this.environment = environment;
    this.toolchain = toolchain;
    this.method =
        toolchain.method() == Compile.Method.DIRECTIVES
                && Stream.of("-fopenmp", "-trigraphs", "-ansi").anyMatch(compile::has)
            ? Compile.Method.GCC
            : toolchain.method();
  }

  Compile.Method method() {
    return method;
  }

  void sendTo(Shipment next) {
    shipment = next;
    if (captured != null) {
      send(next, captured);
    } else if (pass == null && !capturing) {
      pass = server.preprocessors.enter(this::capture);
    }
  }

  /**
   * A source that is a pipe could be read only once. Any trouble with the files is for the compiler
   * to put in its words.
   */
  private void capture() {
    capturing = true;
    client.fetch(
        compile.source(),
        0,
        0,
        source -> plainFiles = source.kind() == FromLauncher.Fetched.Kind.FILE);
    client.fetch(
        compile.output(),
        0,
        0,
        output ->
            plainFiles &=
                output.kind() == FromLauncher.Fetched.Kind.FILE
                    || output.kind() == FromLauncher.Fetched.Kind.MISSING);
    client.fetch(
        Paths.folder(compile.output()),
        0,
        0,
        folder -> {
          if (!plainFiles
              || folder.kind() != FromLauncher.Fetched.Kind.DIRECTORY
              || !folder.writable()) {
            requireNonNull(shipment).abort("it does not compile one plain file to another");
          } else {
            client.order(
                new ToLauncher.Capture(
                    new Program(compile.preprocessing(method), environment, Bytes.EMPTY),
                    toolchain.stampsAt(server.services.roll().self())));
          }
        });
  }

  void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.Captured done && capturing) {
      pause();
      capturing = false;
      captured = done;
      send(requireNonNull(shipment), done);
    } else if (message instanceof FromLauncher.Searched searched && !searches.isEmpty()) {
      searches.remove().accept(searched.found());
    }
  }

  private void send(Shipment to, FromLauncher.Captured input) {
    if (input.stale()) {
      toolchain.doubt(server.services.roll().self());
      to.abort("this host's " + compile.compiler() + " has changed");
    } else if (!input.clean()) {
      unfit = true;
      to.abort("its preprocessor has something to say");
    } else if (!toolchain.equalHosts().contains(to.host())) {
      to.abort(compile.compiler() + " has changed");
    } else {
      Freight.Item source =
          new Freight.Item(new Bytes("/proc/self/fd/" + input.fd()), Compile.INPUT);
      to.send(
          new Freight.Files(
              List.of(source), List.of(new Freight.Item(compile.output(), Compile.OBJECT))),
          toolchain.stampsAt(to.host()),
          new Check());
    }
  }

  /** Returns whether it has changed to a method that may do better. */
  boolean fallBack() {
    if (!unfit || method != Compile.Method.DIRECTIVES) {
      return false;
    }
    method = Compile.Method.GCC;
    captured = null;
    return true;
  }

  /** Gives up its place among the preprocessors. */
  void pause() {
    if (pass != null) {
      pass.leave();
    }
    pass = null;
  }

  private final class Check implements Shipment.Inspector {
    private final InputScan scan = new InputScan();

    @Override
    public String read(ByteBuffer piece) {
      String hazard = scan.read(piece);
      unfit |= !hazard.isEmpty();
      return hazard;
    }

    @Override
    public void finish(Consumer<String> verdict) {
      if (method != Compile.Method.DIRECTIVES) {
        verdict.accept("");
        return;
      }
      searches.add(
          found -> {
            unfit |= found;
            verdict.accept(found ? "gcc would lose one of its pragmas" : "");
          });
      client.order(new ToLauncher.Search(scan.files(), "pragma", LOST_PRAGMAS));
    }
  }
}
