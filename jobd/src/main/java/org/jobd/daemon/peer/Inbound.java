package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.KnownHost;
import org.jobd.daemon.core.Slot;
import org.jobd.daemon.core.ToExecutor;
import org.jobd.daemon.core.ToSubmitter;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/** A link that we accepted: one submitter's tickets and jobs here. The jobs end with it. */
final class Inbound implements Wire.Listener {
  /** Each takes a supervisor, for good if a file server has hung. */
  private static final int MAX_LOOKS = 32;

  private final Links links;
  private final JobPort.Runner runner;
  private final KnownHost host;
  private final Wire wire;
  private final Map<Long, JobPort.Running> jobs = new HashMap<>();
  private final Set<JobPort.Running> paused = new LinkedHashSet<>();

  /** Records go stale, so while the wire is congested only the newest waits for it. */
  private ToSubmitter.@Nullable Report heldReport;

  private int looking;
  private boolean greeted;
  private boolean closed;

  Inbound(Links links, JobPort.Runner runner, KnownHost host, Wire wire) {
    this.links = links;
    this.runner = runner;
    this.host = host;
    this.wire = wire;
  }

  void open() {
    wire.listen(this);
    wire.send(new Hello(links.trust().self()));
  }

  void reply(ToSubmitter message) {
    if (message instanceof ToSubmitter.Report report && wire.congested()) {
      heldReport = report;
    } else {
      wire.send(new Downstream.ForCore(message));
    }
  }

  void renewLeases(long stampMillis) {
    for (JobPort.Running job : jobs.values()) {
      job.renew(stampMillis);
    }
  }

  void look(ToExecutor.Look look, boolean declared) {
    if (looking == MAX_LOOKS) {
      return;
    }
    looking++;
    runner.look(
        new ToJob.Look(look.path(), look.token()),
        answer -> {
          looking--;
          if (answer instanceof FromJob.Sight sight && !closed) {
            reply(
                new ToSubmitter.Seen(
                    look.id(), sight.identity(), sight.hasToken(), declared, sight.trouble()));
          }
        });
  }

  void killJobs() {
    jobs.values().forEach(job -> job.send(new ToJob.Kill()));
  }

  @Override
  public void frame(byte[] content) {
    if (closed) {
      return;
    }
    Upstream frame = Decoder.decode(content, Upstream::decode);
    if (frame instanceof Hello == greeted) {
      throw new MalformedFrameException("a link must start with one hello");
    }
    if (frame instanceof Upstream.ForCore forCore) {
      links.node().fromSubmitter(host.name(), forCore.message());
    } else if (frame instanceof Upstream.ForJob forJob) {
      forJob(forJob.ticket(), forJob.message());
    } else if (frame instanceof Upstream.ListJobs) {
      wire.send(new Downstream.Jobs(links.node().placement().statuses()));
    } else {
      greeted = true;
      links.node().admission().connected(host.name());
      links.node().roster().calledBy(host.name());
    }
  }

  private void forJob(long ticket, ToJob message) {
    JobPort.Running job = jobs.get(ticket);
    if (message instanceof ToJob.Renew
        || message instanceof ToJob.Look
        || (message instanceof ToJob.Start && job != null)) {
      throw new MalformedFrameException(
          "a job was started twice, or sent what is the executor's to say");
    }
    if (message instanceof ToJob.Start start) {
      start(ticket, start.launch());
    } else if (job != null) {
      job.send(message);
    }
  }

  private void start(long ticket, Launch launch) {
    Slot slot =
        links
            .node()
            .admission()
            .claim(host.name(), ticket, launch.program().environment().get("JOBD_JOB").toString());
    if (slot == null) {
      wire.send(
          new Downstream.OfJob(
              ticket, new FromJob.NotStarted(FromJob.Obstacle.LEASE, "its grant lapsed")));
    } else {
      jobs.put(ticket, runner.start(slot, launch, message -> fromJob(ticket, slot, message)));
    }
  }

  private void fromJob(long ticket, Slot slot, FromJob message) {
    if (!closed) {
      wire.send(new Downstream.OfJob(ticket, message));
    }
    if (message.isLast()) {
      paused.remove(jobs.remove(ticket));
      links.node().admission().release(slot);
    } else if (!closed && wire.congested()) {
      JobPort.Running job = requireNonNull(jobs.get(ticket));
      job.pause(true);
      paused.add(job);
    }
  }

  @Override
  public void drained() {
    paused.forEach(job -> job.pause(false));
    paused.clear();
    if (heldReport != null && !closed) {
      wire.send(new Downstream.ForCore(heldReport));
      heldReport = null;
    }
  }

  @Override
  public void closed(String reason) {
    if (!closed) {
      closed = true;
      wire.close(reason);
      killJobs();
      drained();
      links.dropped(host.name(), reason);
    }
  }
}
