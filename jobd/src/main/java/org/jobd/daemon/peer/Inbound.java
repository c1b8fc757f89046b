package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.core.Accounts;
import org.jobd.daemon.core.Admission;
import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.KnownHost;
import org.jobd.daemon.core.Slot;
import org.jobd.daemon.core.ToExecutor;
import org.jobd.daemon.core.ToSubmitter;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.Environment;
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

  /** The peer says that it serves all users of its host. */
  private boolean system;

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
    wire.send(links.hello());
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
    Accounts.Choice account = account(look.user());
    if (account.refused()) {
      seen(look, declared, new FromJob.NotStarted(FromJob.Obstacle.USER, account.refusal()));
    } else if (looking < MAX_LOOKS) {
      looking++;
      runner.look(
          new ToJob.Look(account.user(), look.path(), look.token()),
          answer -> {
            looking--;
            seen(look, declared, answer);
          });
    }
  }

  private void seen(ToExecutor.Look look, boolean declared, FromJob answer) {
    if (answer instanceof FromJob.Sight sight) {
      reply(
          new ToSubmitter.Seen(
              look.id(), sight.identity(), sight.hasToken(), declared, false, sight.trouble()));
    } else if (answer instanceof FromJob.NotStarted refusal
        && refusal.obstacle() == FromJob.Obstacle.USER) {
      reply(
          new ToSubmitter.Seen(
              look.id(), Directory.Identity.NONE, false, false, true, refusal.reason()));
    }
  }

  /** This host's own line in jobd.hosts is for the others, and confines nobody here. */
  private Accounts.Choice account(String user) {
    return isSelf() ? new Accounts.Choice(user, "") : links.accounts().choose(host, system, user);
  }

  boolean isSelf() {
    return host.name().equals(links.trust().self());
  }

  KnownHost host() {
    return host;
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
    } else if (frame instanceof Upstream.Drain drain) {
      boolean obey = isSelf() || links.accounts().obeys(host, system);
      if (obey) {
        links.node().admission().drain(drain.on());
      }
      wire.send(
          new Downstream.Done(obey ? "" : "it is not for this host to control; run jobctl there"));
    } else {
      system = ((Hello) frame).system();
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
    Admission admission = links.node().admission();
    String user = admission.userOf(host.name(), ticket);
    Accounts.Choice account = user == null ? null : account(user);
    if (account == null) {
      notStarted(ticket, FromJob.Obstacle.LEASE, "its grant lapsed");
    } else if (account.refused()) {
      notStarted(ticket, FromJob.Obstacle.USER, account.refusal());
      links.node().fromSubmitter(host.name(), new ToExecutor.Withdraw(ticket));
    } else {
      Environment variables = launch.program().environment();
      Slot.Holder holder =
          new Slot.Holder(
              variables.get("JOBD_JOB").toString(), account.user(), variables.has("JOBD_ORIGIN"));
      Slot slot = requireNonNull(admission.claim(host.name(), ticket, holder));
      jobs.put(ticket, runner.start(slot, launch, message -> fromJob(ticket, slot, message)));
    }
  }

  private void notStarted(long ticket, FromJob.Obstacle obstacle, String reason) {
    wire.send(new Downstream.OfJob(ticket, new FromJob.NotStarted(obstacle, reason)));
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
