package org.jobd.daemon.service.keeper;

import java.util.Optional;
import java.util.stream.Stream;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.store.SqliteJobStore;

/**
 * One keeper's jobs.
 *
 * @param name the keeper, for messages
 * @param attached empty for the controllers, which keep only detached jobs
 */
public record KeptJobs(
    String name,
    Batch batch,
    SqliteJobStore store,
    Optional<AttachedJobs> attached,
    Membership membership) {
  Optional<AttachedJob> findAttached(long number) {
    return attached.flatMap(jobs -> jobs.find(number));
  }

  Stream<AttachedJob> allAttached() {
    return attached.stream().flatMap(jobs -> jobs.all().stream());
  }
}
