package org.jobd.daemon.attached;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * Surveys the hosts for {@code jobctl doctor}, by the steps that a build's first compile takes. It
 * compares the compilers, and then asks for a host for a job that it never starts, which makes
 * placement find out who sees the directory.
 */
public final class Surveyor implements Launcher.Activity, PlacementRequest.PlacementListener {
  private static final long TIMEOUT_MILLIS = 5000;

  private final JobResources resources;
  private final Placement placement;
  private final Launcher launcher;
  private final Consumer<Map<String, HostSurvey>> answer;
  private final PlacementRequest request;
  private Function<String, HostSurvey.Compiler> compilers = host -> HostSurvey.Compiler.UNKNOWN;
  private EventLoop.@Nullable Timer deadline;
  private boolean ended;

  public Surveyor(
      JobResources resources, Launcher launcher, Consumer<Map<String, HostSurvey>> answer) {
    this.resources = resources;
    this.placement = resources.node().placement();
    this.launcher = launcher;
    this.answer = answer;
    List<Directory> directory = List.of(launcher.invocation().directory());
    this.request =
        new PlacementRequest(
            "doctor",
            new Constraints(launcher.user(), JobTypes.DEFAULT, Set.of(), 0, directory),
            this);
  }

  public void begin(Bytes compiler) {
    resources
        .toolchains()
        .compare(
            compiler,
            launcher.invocation().environment(),
            request.constraints(),
            compared -> {
              compilers = compared;
              if (!ended) {
                deadline = resources.loop().after(TIMEOUT_MILLIS, this::report);
                placement.forgetSharing(request.constraints());
                placement.submit(request);
              }
            });
  }

  private void report() {
    if (ended) {
      return;
    }
    callerGone();
    Map<String, HostSurvey> hosts = new HashMap<>();
    placement
        .sharing(request.constraints())
        .forEach(
            (host, sharing) ->
                hosts.put(
                    host,
                    new HostSurvey(
                        placement.whyUserRefused(host, launcher.user()),
                        sharing,
                        resources.remote().mayRunCommandsAs(host, launcher.user()),
                        compilers.apply(host))));
    answer.accept(hosts);
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.TokenDone done) {
      placement.tokenDone(request, done.error());
    } else {
      launcher.dieIfInterrupted(message);
    }
  }

  @Override
  public void callerGone() {
    if (!ended && deadline != null) {
      deadline.cancel();
      placement.remove(request);
    }
    ended = true;
  }

  @Override
  public void granted(Grant grant) {
    resources.loop().soon(this::report);
  }

  @Override
  public void refused(String reason) {
    resources.loop().soon(this::report);
  }

  @Override
  public void lost(String cause) {
    resources.loop().soon(this::report);
  }

  @Override
  public void unshared(String reason, boolean workingDirectory) {
    resources.loop().soon(this::report);
  }

  @Override
  public void placeToken(Directory directory, String token) {
    launcher.order(new ToLauncher.PlaceToken(new Bytes("."), token));
  }

  @Override
  public void removeToken() {
    launcher.order(new ToLauncher.RemoveToken());
  }
}
