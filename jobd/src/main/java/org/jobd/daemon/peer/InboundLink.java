package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jobd.daemon.core.admission.Admission;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/**
 * A link that another daemon dialled, on which this host executes that submitter's jobs. Closing
 * the link kills its attached jobs.
 */
final class InboundLink implements Wire.FrameListener {
  /** Each directory probe occupies a supervisor, and does so for ever if a file server has hung. */
  private static final int MAX_PROBES = 32;

  private static final long LEASE_CHECK_MILLIS = 1000;

  private final Links links;
  private final JobPort.LocalRunner runner;
  private final KnownHost host;
  private final Multiplexer multiplexer;
  private final Map<Long, JobPort.RunningJob> jobs = new HashMap<>();

  /** The jobs whose output is not being read, because the wire is congested. */
  private final Map<JobPort.RunningJob, Allocation> paused = new LinkedHashMap<>();

  private final HeldStarts heldStarts = new HeldStarts();
  private boolean watchingLeases;

  /** The latest heartbeat timestamp that the submitter has echoed. */
  private long echoedMillis = Long.MIN_VALUE;

  /**
   * The newest host record, held back while the wire is congested. Older ones are stale, and are
   * dropped.
   */
  private ToSubmitter.@Nullable OwnRecord heldRecord;

  /** Null until the peer has said hello. */
  private @Nullable InboundPeer peer;

  /** Whether the peer has acted as a controller, and has not been believed. */
  private boolean claimWasIgnored;

  private int activeProbes;

  private boolean closed;

  InboundLink(Links links, JobPort.LocalRunner runner, KnownHost host, Wire wire) {
    this.links = links;
    this.runner = runner;
    this.host = host;
    this.multiplexer = links.multiplex(wire, this);
  }

  void open() {
    multiplexer.send(links.hello());
  }

  void reply(ToSubmitter message) {
    if (message instanceof ToSubmitter.TicketAnswer answer && heldStarts.holds(answer.ticket())) {
      links.loop().soon(() -> releaseIfDecided(answer.ticket()));
    }
    if (message instanceof ToSubmitter.OwnRecord ownRecord && multiplexer.isCongested()) {
      heldRecord = ownRecord;
    } else if (message instanceof ToSubmitter.Records) {
      multiplexer.send(ToSubmitter.Records.class, new ExecutorFrame.ForSubmitterCore(message));
    } else {
      multiplexer.send(new ExecutorFrame.ForSubmitterCore(message));
    }
  }

  boolean isReceivingBulk() {
    return multiplexer.isReceivingBulk();
  }

  void renewLeases(long stampMillis) {
    echoedMillis = Math.max(echoedMillis, stampMillis);
    for (JobPort.RunningJob job : jobs.values()) {
      job.renew(stampMillis);
    }
  }

  void probeDirectory(ToExecutor.ProbeDirectory probe, boolean declared) {
    runProbe(
        new ToJob.ProbeDirectory(
            probe.user(), probe.path(), probe.token(), ToJob.ProbeDirectory.Action.SEEK),
        answer -> sendProbeResult(probe, declared, answer));
  }

  private void runProbe(ToJob.ProbeDirectory probe, Consumer<FromJob> done) {
    Accounts.AccountChoice choice = peer().chooseAccount(probe.user());
    if (choice instanceof Accounts.Refusal refusal) {
      done.accept(new FromJob.NotStarted(FromJob.StartFailure.USER, refusal.reason()));
    } else if (choice instanceof Accounts.Account account && activeProbes < MAX_PROBES) {
      activeProbes++;
      runner.probeDirectory(
          new ToJob.ProbeDirectory(account.user(), probe.path(), probe.token(), probe.action()),
          answer -> {
            activeProbes--;
            done.accept(answer);
          });
    }
  }

  private void sendProbeResult(ToExecutor.ProbeDirectory probe, boolean declared, FromJob answer) {
    if (answer instanceof FromJob.Probed result) {
      reply(
          new ToSubmitter.ProbeResult(
              probe.id(),
              result.identity(),
              result.hasToken(),
              declared,
              links.cachesNames(result.identity()),
              result.error().map(ToSubmitter.ProbeResult.Failure::noDirectory)));
    } else if (answer instanceof FromJob.NotStarted refusal
        && refusal.cause() == FromJob.StartFailure.USER) {
      reply(
          new ToSubmitter.ProbeResult(
              probe.id(),
              Directory.Identity.NONE,
              false,
              false,
              false,
              Optional.of(ToSubmitter.ProbeResult.Failure.userRefused(refusal.reason()))));
    }
  }

  private InboundPeer peer() {
    return requireNonNull(peer);
  }

  boolean isSelf() {
    return host.name().equals(links.trust().self());
  }

  KnownHost host() {
    return host;
  }

  void sendToAllJobs(ToJob order) {
    jobs.values().forEach(job -> job.send(order));
  }

  @Override
  public void frame(byte[] content) {
    if (closed) {
      return;
    }
    SubmitterFrame frame = Decoder.decode(content, SubmitterFrame::decode);
    boolean isHello = frame instanceof LinkHello;
    if (isHello != (peer == null)) {
      throw new MalformedFrameException("a link must start with one hello");
    }
    if (frame instanceof SubmitterFrame.ForExecutorCore forCore) {
      forCore(forCore.message());
    } else if (frame instanceof SubmitterFrame.ForJob forJob) {
      forJob(forJob.ticket(), forJob.message(), content.length);
    } else if (frame instanceof SubmitterFrame.StartDetached detach) {
      startDetached(detach);
    } else if (frame instanceof SubmitterFrame.QueryRequest request) {
      peer().answer(request);
    } else if (frame instanceof SubmitterFrame.QueueRequest request) {
      peer().answer(request);
    } else if (frame instanceof SubmitterFrame.ForReplica forReplica) {
      links.services().toReplica(host.name(), forReplica.message());
    } else if (frame instanceof SubmitterFrame.TokenOrder token) {
      runProbe(
          token.order(),
          result -> multiplexer.send(new ExecutorFrame.TokenAnswer(token.id(), result)));
    } else if (frame instanceof SubmitterFrame.Drain drain) {
      peer().answer(drain);
    } else {
      peer = new InboundPeer(links, host, ((LinkHello) frame).system(), multiplexer);
      links.node().connected(host.name());
    }
  }

  private void forCore(ToExecutor message) {
    if (message instanceof ToExecutor.Ticket ticket
        && ticket.origin().isPresent()
        && !(ticket.detached() && peer().mayBeController())) {
      links.node().fromSubmitter(host.name(), ticket.withoutOrigin());
    } else if (!(message instanceof ToExecutor.AboutRuns aboutRuns) || mayActIn(aboutRuns.term())) {
      links.node().fromSubmitter(host.name(), message);
    }
  }

  private boolean mayActIn(Optional<QueueTerm> term) {
    boolean mayAct = term.isEmpty() || peer().mayBeController();
    claimWasIgnored |= !mayAct;
    return mayAct;
  }

  /**
   * A leader lists its runs only at the start of a link, so one that was ignored needs a new link.
   */
  void controllersChanged() {
    if (claimWasIgnored && peer().mayBeController()) {
      closed("it is now listed as a controller");
    }
  }

  private void forJob(long ticket, ToJob message, int bytes) {
    if (!heldStarts.holds(ticket) && !isQueuedEarlyStart(ticket)) {
      deliver(ticket, message);
    } else if (!heldStarts.add(ticket, message, bytes)
        || message instanceof ToJob.Signal
        || message instanceof ToJob.Kill) {
      links.node().admission().withdraw(host.name(), ticket);
    }
  }

  private boolean isQueuedEarlyStart(long ticket) {
    return links.node().admission().isQueuedEarlyStart(host.name(), ticket);
  }

  private void releaseIfDecided(long ticket) {
    try {
      if (!closed && !isQueuedEarlyStart(ticket)) {
        heldStarts.take(ticket).forEach(message -> deliver(ticket, message));
      }
    } catch (MalformedFrameException e) {
      closed(String.valueOf(e.getMessage()));
    }
  }

  private void deliver(long ticket, ToJob message) {
    JobPort.RunningJob job = jobs.get(ticket);
    if (message instanceof ToJob.Renew
        || message instanceof ToJob.ProbeDirectory
        || message instanceof ToJob.Detach
        || message instanceof ToJob.Evict
        || message instanceof ToJob.Stage
        || ((message instanceof ToJob.Start || message instanceof ToJob.StartInView)
            && job != null)) {
      throw new MalformedFrameException(
          "a job was started twice, or sent what is the executor's to say");
    }
    if (message instanceof ToJob.Start start) {
      start(
          ticket,
          start.launch(),
          (allocation, listener) -> runner.start(allocation, start.launch(), listener));
    } else if (message instanceof ToJob.StartInView start) {
      start(
          ticket,
          start.launch(),
          (allocation, listener) -> runner.startInView(allocation, start, listener));
    } else if (job != null) {
      job.send(message);
    }
  }

  private void start(
      long ticket,
      Launch launch,
      BiFunction<Allocation, Consumer<FromJob>, JobPort.RunningJob> starter) {
    Allocation allocation =
        claim(
            ticket,
            launch,
            Optional.empty(),
            refusal -> multiplexer.send(new ExecutorFrame.JobEvent(ticket, refusal)));
    if (allocation != null) {
      jobs.put(ticket, starter.apply(allocation, message -> fromJob(ticket, allocation, message)));
    }
  }

  private void startDetached(SubmitterFrame.StartDetached detach) {
    RunStart start = detach.start();
    Consumer<FromJob> refuse =
        refusal -> reply(new ToSubmitter.RunEnded(start.term(), start.run(), refusal));
    if (!mayActIn(start.term())) {
      refuse.accept(
          new FromJob.NotStarted(
              FromJob.StartFailure.USER,
              "its jobd.conf does not list " + host.name() + " in controllers"));
      links.node().fromSubmitter(host.name(), new ToExecutor.Withdraw(detach.ticket()));
      return;
    }
    Allocation allocation =
        claim(detach.ticket(), start.launch().launch(), Optional.of(start), refuse);
    if (allocation != null) {
      links.node().detachedRuns().start(host.name(), allocation, start);
    }
  }

  private @Nullable Allocation claim(
      long ticket, Launch launch, Optional<RunStart> run, Consumer<FromJob> refuse) {
    boolean detached = run.isPresent();
    Admission admission = links.node().admission();
    ToExecutor.Ticket granted = admission.grantedTicket(host.name(), ticket);
    if (granted == null || granted.detached() != detached) {
      refuse.accept(new FromJob.NotStarted(FromJob.StartFailure.LEASE, "its grant lapsed"));
      return null;
    }
    Accounts.AccountChoice choice = peer().chooseAccount(granted.user());
    if (choice instanceof Accounts.Account account && granted.origin().isPresent()) {
      choice = links.trust().confirmOrigin(granted.origin().get(), account, links.accounts());
    }
    if (choice instanceof Accounts.Refusal refusal) {
      refuse.accept(new FromJob.NotStarted(FromJob.StartFailure.USER, refusal.reason()));
      links.node().fromSubmitter(host.name(), new ToExecutor.Withdraw(ticket));
      return null;
    }
    Environment variables = launch.program().environment();
    boolean startedInsideJob = variables.has("JOBD_ORIGIN");
    Allocation allocation =
        admission.claim(
            host.name(),
            ticket,
            new Allocation.Holder(
                Text.shorten(variables.get("JOBD_JOB").toString(), 300),
                ((Accounts.Account) choice).user(),
                startedInsideJob,
                run.flatMap(RunStart::name)));
    if (allocation != null && !detached && variables.has(BatchCommand.RUN)) {
      links
          .node()
          .detachedRuns()
          .noteParent(allocation, variables.get(BatchCommand.RUN).toString());
    }
    return allocation;
  }

  private void fromJob(long ticket, Allocation allocation, FromJob message) {
    if (!closed) {
      multiplexer.send(ticket, new ExecutorFrame.JobEvent(ticket, message));
    }
    if (message.isLast()) {
      paused.remove(jobs.remove(ticket));
      links.node().admission().release(allocation);
    } else if (!closed && multiplexer.isCongested()) {
      JobPort.RunningJob job = requireNonNull(jobs.get(ticket));
      job.pause(true);
      paused.put(job, allocation);
      watchLeases();
    }
  }

  /**
   * Closes the link once a paused job's lease has expired. A paused job's last message is not read,
   * so if the network were cut the job would otherwise keep its slot until TCP gave up.
   */
  private void watchLeases() {
    long now = EventLoop.millis();
    if (paused.values().stream().anyMatch(held -> now >= held.leaseDeadlineMillis(echoedMillis))) {
      closed("it stopped reading, and its jobs' leases ran out");
    } else if (!paused.isEmpty() && !watchingLeases) {
      watchingLeases = true;
      links
          .loop()
          .after(
              LEASE_CHECK_MILLIS,
              () -> {
                watchingLeases = false;
                watchLeases();
              });
    }
  }

  @Override
  public void drained() {
    paused.keySet().forEach(job -> job.pause(false));
    paused.clear();
    if (heldRecord != null && !closed) {
      multiplexer.send(new ExecutorFrame.ForSubmitterCore(heldRecord));
      heldRecord = null;
    }
  }

  @Override
  public void closed(String reason) {
    if (!closed) {
      closed = true;
      multiplexer.close(reason);
      sendToAllJobs(new ToJob.Kill());
      drained();
      links.inboundClosed(host.name(), reason);
    }
  }
}
