package org.jobd.daemon.local;

import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.Job;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.wire.FromLauncher;
import org.jspecify.annotations.Nullable;

/** What an attached job does about hosts that do not see its directory. By default, nothing. */
interface Cargo {
  Cargo NONE = new Cargo() {};

  static Cargo of(LocalServer server, Client client, Request request) {
    if (request.freight() instanceof Freight.Files files) {
      return new FileCargo(request.launch(), files);
    }
    if (request.freight() instanceof Freight.UsesCompiler uses) {
      Environment environment = request.launch().program().environment();
      return new CompilerCheck(
          server.toolchains.of(client.user(), uses.compiler(), uses.language(), environment),
          environment,
          client,
          server.buildOf(client.invocation(), client.user()));
    }
    if (request.freight() instanceof Freight.OneCompile one) {
      return new CompileCargo(server, client, request, one.compile(), null);
    }
    return request.freight() instanceof Freight.CompileLine line
        ? new CompileCargo(server, client, request, line.compile(), line.inPlace())
        : NONE;
  }

  /** Works out which hosts will do, which may take a moment. */
  default void plan(Needs needs, Consumer<Needs> planned) {
    planned.accept(needs);
  }

  /**
   * Returns what to start in a scratch directory, or null if the job is not shipped to that host.
   */
  default @Nullable Launch granted(Job job, Job.Grant grant) {
    return null;
  }

  /** The scratch directory is being made. */
  default void load(Shipment shipment) {}

  /** Returns why a shipped job's result must not be used, or nothing. */
  default String objection(Result result, boolean spoke) {
    return "";
  }

  /** The host's compiler is no longer the one that was compared. */
  default void doubt(String host) {}

  /** Returns whether the caller may run the job itself when shipping it has failed. */
  default boolean mayRunHere() {
    return false;
  }

  /** Returns the job as a line in which each compile is a job of its own, if it is such a line. */
  default Optional<Program> inPieces() {
    return Optional.empty();
  }

  /**
   * The caller is to run the job itself. Returns the reason to show, which may be a deeper one than
   * that given.
   */
  default String staysHere(String why) {
    return why;
  }

  /** Takes what the launcher says about its input. */
  default void captured(FromLauncher.Captured input) {}

  /** The job's caller has stopped or gone. */
  default void pause() {}
}
