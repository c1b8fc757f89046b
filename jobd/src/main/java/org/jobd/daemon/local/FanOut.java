package org.jobd.daemon.local;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.core.Job;
import org.jobd.daemon.core.Placement;
import org.jobd.daemon.io.Budget;
import org.jobd.jsh.job.HostNames;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.Signals;
import org.jobd.jsh.job.Text;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * Joins a launcher to one command on many hosts. All are asked at once, and each goes at its own
 * pace.
 */
final class FanOut implements Client.Activity, Roll.Entry {
  /** For all its hosts' windows, beyond the little that each starts with. */
  private static final long WINDOW_BYTES = 512 << 10;

  private final Services services;
  private final Placement placement;
  private final Client client;
  private final Request request;
  private final Roll.Line line;
  private final Prelude prelude;
  private final Budget windows = new Budget(WINDOW_BYTES);
  private final MergedOutput output;
  private final StdinTee stdin;
  private final Map<String, Branch> branches = new LinkedHashMap<>();
  private final List<String> blind = new ArrayList<>();

  private int running;

  private int endingSignal;
  private String cancellation = "";
  private Result worst = new Result(Result.Ending.EXITED, 0, 0, 0, 0, 0);
  private boolean over;

  FanOut(
      LocalServer server, Client client, Invocation invocation, Request request, boolean gather) {
    this.services = server.services;
    this.placement = services.node().placement();
    this.client = client;
    this.request = request;
    this.line = services.roll().enter(request, this);
    this.prelude = new Prelude(server, client, invocation, request);
    this.output = new MergedOutput(server, client, request.needs().hosts(), gather);
    this.stdin =
        new StdinTee(
            request.launch().streams().stdin() == Launch.Plumbing.PIPE
                ? request.needs().hosts()
                : List.of(),
            client::order);
  }

  void start() {
    request.needs().hosts().forEach(host -> branches.put(host, new Branch(host)));
    running = branches.size();
    line.runsOn(Text.shorten(HostNames.fold(branches.keySet()), 200));
    branches.values().forEach(Branch::submit);
    stdin.ask();
  }

  @Override
  public JobStatus status() {
    return line.status("");
  }

  @Override
  public void cancel(String reason) {
    cancellation = reason;
    output.complain(reason);
    branches.values().forEach(branch -> branch.stop(new ToJob.Kill(), Result.ABANDONED));
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.Signal signal) {
      signal(signal.number());
    } else if (message instanceof FromLauncher.Input piece) {
      ToJob.Input input = stdin.arrived(piece.data());
      branches.values().forEach(branch -> branch.send(input));
    } else if (message instanceof FromLauncher.TokenDone done) {
      prelude.tokenDone(done.trouble());
    } else if (message instanceof FromLauncher.Failed failure) {
      line.callerFailed(failure.reason());
    } else if (message instanceof FromLauncher.OutputFailed failed) {
      branches.values().forEach(branch -> branch.close(failed.fd()));
    }
  }

  private void signal(int number) {
    if (over && Signals.isEnding(number)) {
      client.hangUp();
    } else if (Signals.isEnding(number)) {
      endingSignal = number;
      client.order(new ToLauncher.Noted());
      branches
          .values()
          .forEach(
              branch ->
                  branch.stop(
                      new ToJob.Signal(number),
                      new Result(Result.Ending.SIGNALLED, number, 0, 0, 0, 0)));
    } else {
      branches.values().forEach(branch -> branch.send(new ToJob.Signal(number)));
    }
  }

  private void endIfDone() {
    if (running > 0 || over) {
      return;
    }
    over = true;
    if (!blind.isEmpty()) {
      output.complain(
          HostNames.fold(branches.keySet().stream().filter(blind::contains).toList())
              + (blind.size() == 1 ? " does" : " do")
              + " not see "
              + request.launch().place().directory()
              + ", so the job ran there in an empty read-only directory; name another with -C");
    }
    JobStatus.State state =
        cancellation.isEmpty() ? JobStatus.State.of(worst.status()) : JobStatus.State.CANCELLED;
    int status = state.shown(worst.status());
    line.close(state, cancellation, status, worst);
    boolean interrupted = worst.ending() == Result.Ending.SIGNALLED && worst.code() == endingSignal;
    output.finish(() -> client.endAs(status, interrupted ? endingSignal : 0, endingSignal != 0));
  }

  @Override
  public void callerGone() {
    over = true;
    line.close(
        JobStatus.State.CANCELLED, "its jsh was killed", JobStatus.ofSignal(Signals.KILL), worst);
    for (Branch branch : branches.values()) {
      branch.forget();
      branch.done = true;
    }
    output.close();
  }

  /** The command on one host. */
  private final class Branch implements Stint.Owner {
    private final String host;
    private final Set<Integer> closed = new HashSet<>();
    private Launch.Place place = request.launch().place();
    private @Nullable Stint stint;
    private boolean done;

    Branch(String host) {
      this.host = host;
    }

    void submit() {
      String absence = placement.whyAbsent(host);
      if (absence != null) {
        refused("it is " + absence);
      } else if (!done) {
        Needs needs = request.needs().on(host);
        stint =
            new Stint(
                services,
                line.id,
                request.name(),
                place.directory().equals(Launch.Place.NOWHERE) ? needs.seeing(List.of()) : needs,
                windows,
                prelude,
                this);
        stint.submit();
      }
    }

    @Override
    public Launch granted(Job.Grant grant) {
      return request.launch().with(request.launch().program(), place);
    }

    @Override
    public void started() {
      closed.forEach(fd -> send(new ToJob.CloseOutput(fd)));
      stdin.missed().ifPresent(this::send);
    }

    @Override
    public void refused(String reason) {
      if (!done) {
        output.complain(host + ": " + reason);
      }
      end(Result.ABANDONED);
    }

    @Override
    public void lost(String reason) {
      refused(reason + "; its effects there may be partial");
    }

    @Override
    public void unshared(String reason, boolean workingDirectory) {
      blind.add(host);
      place = Launch.Place.of(Launch.Place.NOWHERE);
      services.loop().soon(this::submit);
    }

    @Override
    public void heard(FromJob message) {
      if (message instanceof FromJob.InputTaken taken) {
        stdin.taken(host, taken.totalBytes());
      }
    }

    @Override
    public void ended(Result result) {
      if (result.ending() == Result.Ending.ABANDONED && cancellation.isEmpty()) {
        refused("it ended the job, because its jobd stopped or lost touch");
      } else {
        end(result);
      }
    }

    @Override
    public boolean notStarted(FromJob.NotStarted refusal) {
      if (endingSignal != 0 || !cancellation.isEmpty()) {
        refused("it did not start: " + refusal.reason());
      }
      return !done;
    }

    @Override
    public void output(FromJob.Output piece, Runnable delivered) {
      byte[] data = new byte[piece.data().remaining()];
      piece.data().get(data);
      output.of(host).add(piece.fd(), data, delivered);
    }

    void send(ToJob message) {
      if (stint != null) {
        stint.send(message);
      }
    }

    void close(int fd) {
      closed.add(fd);
      send(new ToJob.CloseOutput(fd));
    }

    /** Sends the order if it runs, and otherwise ends it with this result. */
    void stop(ToJob order, Result result) {
      if (stint != null && stint.isSent()) {
        send(order);
      } else {
        forget();
        end(result);
      }
    }

    void forget() {
      if (stint != null) {
        stint.close();
      }
    }

    private void end(Result result) {
      if (done) {
        return;
      }
      done = true;
      running--;
      output.of(host).end();
      Result larger = result.status() > worst.status() ? result : worst;
      worst =
          new Result(
              larger.ending(),
              larger.code(),
              0,
              0,
              worst.cpuMicros() + result.cpuMicros(),
              Math.max(worst.peakMemoryBytes(), result.peakMemoryBytes()));
      stdin.ended(host);
      endIfDone();
    }
  }
}
