package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Predicate;
import org.jobd.jsh.job.Directory;

/** A job's process under its supervisor, which keeps the lease whatever becomes of the JVM. */
final class SimProcess {
  boolean alive = true;
  boolean lowered;

  private final SimJob job;
  private final SimLink link;
  private final SimHost host;
  private final Node daemon;
  private final Slot slot;
  private long deadlineMillis;

  private SimProcess(SimJob job, SimLink link, Slot slot) {
    this.job = job;
    this.link = link;
    this.host = link.executor;
    this.daemon = host.node;
    this.slot = slot;
    this.deadlineMillis = slot.deadlineMillis(Long.MIN_VALUE);
  }

  static void start(SimJob job, SimLink link, Job.Grant grant) {
    Admission admission = link.executor.node.admission();
    Slot slot =
        admission.claim(
            link.submitter.name, grant.ticket(), new Slot.Holder(job.job.id, "ann", false));
    boolean there = grant.checks().stream().allMatch(link.executor::finds);
    if (there
        && slot != null
        && slot.deadlineMillis(Long.MIN_VALUE) > link.executor.simulation.millis()) {
      new SimProcess(job, link, slot).run();
      return;
    }
    link.toSubmitter(there ? job::notStarted : job::notThere);
    if (slot != null) {
      admission.release(slot);
    }
  }

  private void run() {
    assertThat(job.started()).as("a job runs once").isFalse();
    assertThat(job.outcome)
        .as("a job that was given up stays dead")
        .isIn(null, SimJob.Outcome.CALLER_GONE);
    for (Directory directory : job.job.needs.directories()) {
      String path = directory.path().toString();
      if (host.declared.isEmpty() && job.origin.declared.isEmpty()) {
        assertThat(host.disk(path))
            .as("a job never runs in another copy")
            .isEqualTo(job.origin.disk(path));
      }
    }
    job.process = this;
    job.host = host.name;
    job.startedMicros = host.simulation.micros();
    host.processes.add(this);
    link.processes.put(slot.ticket.id(), this);
    assertThat(slotsUsed(type -> true)).isLessThanOrEqualTo(host.slots);
    assertThat(slotsUsed(slot.type()::equals))
        .isLessThanOrEqualTo(host.types.get(slot.type()).slots());
    host.simulation.afterMicros(
        (long) (1000 * job.millis / host.pace(Math.min(host.slots, host.processes.size()))),
        () -> end(true));
    keepLease();
  }

  private int slotsUsed(Predicate<String> type) {
    return host.processes.stream()
        .filter(other -> other.slot.loans == 0 && type.test(other.slot.type()))
        .mapToInt(other -> other.slot.ticket.slots())
        .sum();
  }

  void renew(long stampMillis) {
    deadlineMillis = Math.max(deadlineMillis, slot.deadlineMillis(stampMillis));
  }

  private void keepLease() {
    long left = deadlineMillis - host.simulation.millis();
    if (left <= 0) {
      kill();
    } else if (alive) {
      host.simulation.after(left, this::keepLease);
    }
  }

  void kill() {
    end(false);
  }

  private void end(boolean completed) {
    if (alive) {
      alive = false;
      host.processes.remove(this);
      link.processes.remove(slot.ticket.id());
      host.whenAwake(
          daemon,
          () -> {
            if (host.inbound.get(link.submitter.name) == link) {
              link.toSubmitter(() -> job.reaped(completed));
            }
            daemon.admission().release(slot);
          });
    }
  }
}
