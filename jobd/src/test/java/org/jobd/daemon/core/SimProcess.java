package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import java.util.function.Predicate;
import org.jobd.daemon.core.admission.Admission;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.FileAccess;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;

/** A simulated job process and its supervisor, which enforces the lease even if the JVM freezes. */
final class SimProcess {
  boolean alive = true;
  boolean lowered;

  private final SimAttempt attempt;
  private final SimJob job;
  private final SimLink link;
  private final SimHost host;
  private final Node daemon;
  private final Allocation allocation;
  private long deadlineMillis;

  private SimProcess(SimAttempt attempt, Allocation allocation) {
    this.attempt = attempt;
    this.job = attempt.job;
    this.link = attempt.link;
    this.host = link.executor;
    this.daemon = host.node;
    this.allocation = allocation;
    this.deadlineMillis = allocation.firstLeaseDeadlineMillis();
  }

  static Result exit(int status) {
    return new Result(Result.Ending.EXITED, status, 0, 0, 0, 0);
  }

  /** Starts the attempt's process, or returns null if the host refuses. */
  static SimProcess start(SimAttempt attempt) {
    SimLink link = attempt.link;
    Admission admission = link.executor.node.admission();
    Allocation allocation =
        admission.claim(
            link.submitter.name,
            attempt.grant.ticket(),
            new Allocation.Holder(attempt.job.attached.id(), "ann", false));
    boolean findsDirectories = attempt.grant.checks().stream().allMatch(link.executor::finds);
    if (findsDirectories
        && allocation != null
        && allocation.firstLeaseDeadlineMillis() > link.executor.simulation.millis()) {
      SimProcess process = new SimProcess(attempt, allocation);
      process.begin();
      return process;
    }
    FromJob.NotStarted refusal =
        findsDirectories
            ? SimJob.GRANT_EXPIRED
            : new FromJob.NotStarted(FromJob.StartFailure.DIRECTORY, "not there");
    link.toSubmitter(() -> attempt.report(new Event.NotStarted(refusal)));
    if (allocation != null) {
      admission.release(allocation);
    }
    return null;
  }

  private void begin() {
    assertThat(allocation.ticket().user())
        .as("a job runs as its own user")
        .isEqualTo(job.constraints.user());
    host.processes.add(this);
    link.processes.put(allocation.ticket().id(), this);
    assertThat(slotsUsed(type -> true)).isLessThanOrEqualTo(host.slots);
    assertThat(slotsUsed(allocation.type()::equals))
        .isLessThanOrEqualTo(host.types.get(allocation.type()).slots());
    keepLease();
    if (!attempt.shipped) {
      job.hasEffects(attempt.task, attempt);
      assertSameDirectories();
      run();
    }
  }

  private void assertSameDirectories() {
    if (attempt.access instanceof FileAccess.Empty
        || !host.declared.isEmpty()
        || !job.origin.declared.isEmpty()) {
      return;
    }
    for (Directory directory : job.constraints.directories()) {
      String path = directory.path().toString();
      assertThat(host.disk(path))
          .as("a job never runs in another copy")
          .isEqualTo(job.origin.disk(path));
    }
  }

  void run() {
    if (!alive) {
      return;
    }
    if (attempt.view != null) {
      attempt.view.start();
    }
    job.process = this;
    job.host = host.name;
    job.startedMicros = host.simulation.micros();
    if (attempt.access instanceof FileAccess.Scratch && host.simulation.random.nextInt(4) == 0) {
      link.toSubmitter(attempt::outputOverflowed);
    }
    long runMicros =
        (long) (1000 * job.millis / host.jobSpeed(Math.min(host.slots, host.processes.size())));
    Result result =
        new Result(
            Result.Ending.EXITED,
            job.status,
            0,
            runMicros / 1000,
            (long) (1000 * job.millis / host.speed),
            job.command.memoryBytes());
    host.simulation.afterMicros(runMicros, () -> end(result));
  }

  private int slotsUsed(Predicate<String> type) {
    return host.processes.stream()
        .filter(other -> other.allocation.heldSlots() > 0 && type.test(other.allocation.type()))
        .mapToInt(other -> other.allocation.ticket().slots())
        .sum();
  }

  void renew(long stampMillis) {
    deadlineMillis = Math.max(deadlineMillis, allocation.leaseDeadlineMillis(stampMillis));
  }

  private void keepLease() {
    long left = deadlineMillis - host.simulation.millis();
    if (left <= 0) {
      kill();
    } else if (alive) {
      host.simulation.after(left, this::keepLease);
    }
  }

  /** The supervisor kills the process, as when its lease expires or its link closes. */
  void kill() {
    end(Result.ABANDONED);
  }

  void die(int signal) {
    end(new Result(Result.Ending.SIGNALLED, signal, 0, 0, 0, 0));
  }

  private void end(Result result) {
    if (alive) {
      alive = false;
      attempt.exitedWithZero = result.status() == 0;
      host.processes.remove(this);
      link.processes.remove(allocation.ticket().id());
      host.whenAwake(daemon, () -> reaped(result));
    }
  }

  private void reaped(Result result) {
    if (host.inbound.get(link.submitter.name) == link && attempt.view != null) {
      link.toSubmitter(() -> attempt.report(attempt.view.exited(result)));
    } else if (host.inbound.get(link.submitter.name) == link) {
      if (attempt.shipped && attempt.exitedWithZero) {
        link.toSubmitter(() -> attempt.report(new Event.DownloadBegan()));
      }
      link.toSubmitter(() -> attempt.report(new Event.Exited(result, false, Optional.empty())));
    }
    daemon.admission().release(allocation);
  }
}
