package org.jobd.daemon.core.batch;

import java.util.Set;
import java.util.function.Consumer;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.core.placement.PlacementRequest;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ResourceRequest;

/**
 * Finds out which hosts see the directory of a job that is about to go to the controllers. That
 * must be done now, since only this host can prove it and this host may then leave.
 */
final class OriginSurvey implements PlacementRequest.PlacementListener {
  private final Placement placement;
  private final PlacementRequest request;
  private final Constraints job;
  private final TokenWriter tokenWriter;
  private final Consumer<JobOrigin> done;

  private OriginSurvey(
      Gang.Scheduling scheduling, Constraints job, Runnable advance, Consumer<JobOrigin> done) {
    Constraints anyHost =
        new Constraints(
            job.user(),
            JobTypes.DEFAULT,
            Set.of(),
            0,
            job.directories(),
            "",
            true,
            ResourceRequest.DEFAULT);
    this.placement = scheduling.placement();
    this.request = new PlacementRequest("submit", anyHost, this);
    this.job = job;
    this.done = done;
    this.tokenWriter =
        new TokenWriter(
            scheduling,
            anyHost,
            error -> {
              placement.tokenDone(request, error);
              advance.run();
            });
  }

  /** {@code advance} is run after a step that did not come through {@code Node}. */
  static void start(
      Gang.Scheduling scheduling, Constraints job, Runnable advance, Consumer<JobOrigin> done) {
    if (job.directories().isEmpty()) {
      done.accept(JobOrigin.of(scheduling.membership().self()));
    } else {
      scheduling.placement().submit(new OriginSurvey(scheduling, job, advance, done).request);
    }
  }

  @Override
  public boolean sharingKnown() {
    done.accept(placement.origin(job));
    return true;
  }

  @Override
  public void granted(Grant grant) {
    throw new IllegalStateException("a survey has left placement before any ticket is sent");
  }

  @Override
  public void unshared(String reason, boolean workingDirectory) {
    throw new IllegalStateException(reason);
  }

  @Override
  public void placeToken(Directory directory, String token) {
    tokenWriter.place(directory, token);
  }

  @Override
  public void removeToken() {
    tokenWriter.remove();
  }
}
