package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jobd.daemon.core.Job;
import org.jobd.daemon.core.JobPort;
import org.jobd.daemon.core.Placement;
import org.jobd.daemon.io.Budget;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.HostNames;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Needs;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.Signals;
import org.jobd.jsh.job.Text;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.MalformedFrameException;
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
  private final List<Lines> streams;
  private final Lines.Source complaints;
  private final Map<String, Branch> branches = new LinkedHashMap<>();
  private final List<String> blind = new ArrayList<>();
  private @Nullable Gathering gathering;
  private @Nullable Branch scribe;
  private int running;
  private int spilling;
  private int endingSignal;
  private String cancellation = "";
  private Result worst = new Result(Result.Ending.EXITED, 0, 0, 0, 0, 0);
  private boolean over;

  /** The piece of stdin that is on its way to the hosts, and how much there has been with it. */
  private @Nullable ByteBuffer input;

  private long inputBytes;
  private boolean reading;

  FanOut(
      LocalServer server, Client client, Invocation invocation, Request request, boolean gather) {
    this.services = server.services;
    this.placement = services.node().placement();
    this.client = client;
    this.request = request;
    this.line = services.roll().enter(request, this);
    this.prelude = new Prelude(server, client, invocation, request);
    Lines stdout = lines(1);
    this.streams = List.of(stdout, invocation.stdio().merged() ? stdout : lines(2));
    this.complaints = streams.get(1).source("jsh: ");
    this.gathering =
        gather ? new Gathering(request.needs().hosts(), server.outputBudget, stdout) : null;
  }

  private Lines lines(int fd) {
    return new Lines((data, written) -> client.write(fd, data, written), services.loop()::soon);
  }

  void start() {
    request.needs().hosts().forEach(host -> branches.put(host, new Branch(host)));
    running = branches.size();
    line.runsOn(Text.shorten(HostNames.fold(branches.keySet()), 200));
    branches.values().forEach(Branch::submit);
    readIfTaken();
  }

  @Override
  public JobStatus status() {
    return line.status("");
  }

  @Override
  public void cancel(String reason) {
    cancellation = reason;
    complain(reason);
    branches.values().forEach(branch -> branch.stop(new ToJob.Kill(), Result.ABANDONED));
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.Signal signal) {
      signal(signal.number());
    } else if (message instanceof FromLauncher.Input piece) {
      arrived(piece.data());
    } else if (message instanceof FromLauncher.TokenDone done
        && prelude.tokenDone()
        && scribe != null
        && scribe.job != null) {
      placement.tokenDone(scribe.job, done.trouble());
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

  /** stdin goes at the pace of the slowest host, a piece at a time. */
  private void readIfTaken() {
    if (request.launch().streams().stdin() == Launch.Plumbing.PIPE
        && !reading
        && running > 0
        && (input == null || input.hasRemaining())
        && branches.values().stream()
            .allMatch(branch -> branch.done || branch.takenBytes == inputBytes)) {
      reading = true;
      client.order(new ToLauncher.Read(false));
    }
  }

  private void arrived(ByteBuffer piece) {
    if (!reading) {
      throw new MalformedFrameException("stdin was sent unasked");
    }
    reading = false;
    input = piece;
    inputBytes += piece.remaining();
    branches.values().forEach(branch -> branch.send(new ToJob.Input(true, piece)));
  }

  private void complain(String message) {
    complaints.add((Text.printable(message) + "\n").getBytes(UTF_8), () -> {});
  }

  /**
   * There is no room to gather more, so from here on each host's lines are printed as they come.
   */
  private void spill(Gathering full) {
    gathering = null;
    complain("the outputs are over the limit of 16 MiB for --gather, so they are not merged");
    spilling = branches.size();
    branches.values().forEach(branch -> branch.catchUp(full.take(branch.host)));
    full.close();
  }

  private void endIfDone() {
    if (running > 0 || spilling > 0 || over) {
      return;
    }
    over = true;
    if (!blind.isEmpty()) {
      complain(
          HostNames.fold(branches.keySet().stream().filter(blind::contains).toList())
              + (blind.size() == 1 ? " does" : " do")
              + " not see "
              + request.launch().place().directory()
              + ", so the job ran there in an empty read-only directory; name another with -C");
    }
    line.close(
        cancellation.isEmpty() ? JobStatus.State.of(worst.status()) : JobStatus.State.CANCELLED,
        cancellation,
        worst.status(),
        worst);
    Runnable leave =
        () ->
            client.endAs(
                worst.status(),
                worst.ending() == Result.Ending.SIGNALLED && worst.code() == endingSignal
                    ? endingSignal
                    : 0,
                endingSignal != 0);
    if (gathering != null) {
      gathering.print(leave);
    } else {
      leave.run();
    }
  }

  @Override
  public void callerGone() {
    over = true;
    line.close(JobStatus.State.CANCELLED, "its jsh was killed", JobStatus.NO_STATUS, worst);
    for (Branch branch : branches.values()) {
      branch.send(new ToJob.Kill());
      branch.forget();
      branch.done = true;
    }
    if (gathering != null) {
      gathering.close();
    }
  }

  /** The command on one host. */
  private final class Branch implements Job.Listener {
    private final String host;
    private final OutputWindow window = new OutputWindow(windows);
    private final List<Lines.Source> sources;
    private final Set<Integer> closed = new HashSet<>();
    private Launch.Place place = request.launch().place();
    private @Nullable Job job;
    private @Nullable JobPort port;
    private long takenBytes;
    private boolean done;

    /** What has come for stdout while the gathered part of it is still being printed. */
    private @Nullable Queue<Runnable> backlog;

    Branch(String host) {
      this.host = host;
      this.sources = streams.stream().map(stream -> stream.source(host + ": ")).toList();
    }

    void submit() {
      String absence = placement.whyAbsent(host);
      if (absence != null) {
        refused("it is " + absence);
      } else if (!done) {
        Needs needs = request.needs().on(host);
        job =
            new Job(
                line.id,
                request.name(),
                place.directory().equals(Launch.Place.NOWHERE) ? needs.seeing(List.of()) : needs,
                this);
        placement.submit(job);
      }
    }

    @Override
    public void granted(Job.Grant grant) {
      Launch launch = request.launch();
      Program program =
          launch
              .program()
              .withEnvironment(launch.program().environment().with("JOBD_JOB", line.id));
      port =
          services
              .remote()
              .start(grant, launch.with(program, place.checking(grant.checks())), this::fromJob);
      closed.forEach(fd -> send(new ToJob.CloseOutput(fd)));
      if (input != null) {
        send(new ToJob.Input(true, input));
      }
    }

    @Override
    public void refused(String reason) {
      job = null;
      fail(reason);
    }

    @Override
    public void lost(String reason) {
      send(new ToJob.Kill());
      refused(reason + "; its effects there may be partial");
    }

    @Override
    public void unshared(String reason, boolean workingDirectory) {
      job = null;
      blind.add(host);
      place = Launch.Place.of(Launch.Place.NOWHERE);
      services.loop().soon(this::submit);
    }

    @Override
    public void placeToken(Directory directory, String token) {
      scribe = this;
      prelude.placeToken(directory, token);
    }

    @Override
    public void removeToken() {
      prelude.removeToken();
    }

    private void fromJob(FromJob message) {
      if (done) {
        return;
      }
      if (message instanceof FromJob.Output piece) {
        output(piece);
      } else if (message instanceof FromJob.InputTaken taken) {
        takenBytes = taken.totalBytes();
        readIfTaken();
      } else if (message instanceof FromJob.Ended ended) {
        forget();
        if (ended.result().ending() == Result.Ending.ABANDONED && cancellation.isEmpty()) {
          fail("it ended the job, because its jobd stopped or lost touch");
        } else {
          end(ended.result());
        }
      } else if (message instanceof FromJob.NotStarted refusal) {
        notStarted(refusal);
      }
    }

    private void notStarted(FromJob.NotStarted refusal) {
      Job placed = requireNonNull(job);
      port = null;
      if (endingSignal != 0
          || !cancellation.isEmpty()
          || (refusal.obstacle() == FromJob.Obstacle.DIRECTORY
              && placed.needs().directories().isEmpty())) {
        forget();
        fail(
            "cannot start in "
                + place.directory()
                + ": "
                + refusal.reason()
                + "; name another directory with -C");
      } else {
        placement.notStarted(placed, refusal);
      }
    }

    private void output(FromJob.Output piece) {
      byte[] data = new byte[piece.data().remaining()];
      int cost = window.receive(data.length);
      piece.data().get(data);
      Runnable delivered =
          () -> {
            int credit = window.deliver(cost);
            if (credit > 0) {
              send(new ToJob.Credit(credit));
            }
          };
      if (piece.fd() == 1 && gathering != null && gathering.add(host, data)) {
        delivered.run();
        return;
      }
      if (piece.fd() == 1 && gathering != null) {
        spill(gathering);
      }
      inOrder(() -> sources.get(piece.fd() - 1).add(data, delivered));
    }

    void catchUp(byte[] gathered) {
      Queue<Runnable> later =
          new ArrayDeque<>(done ? List.of(sources.get(0)::end) : List.<Runnable>of());
      backlog = later;
      Gathering.feed(
          sources.get(0),
          gathered,
          0,
          () -> {
            backlog = null;
            later.forEach(Runnable::run);
            spilling--;
            endIfDone();
          });
    }

    private void inOrder(Runnable writing) {
      if (backlog != null) {
        backlog.add(writing);
      } else {
        writing.run();
      }
    }

    void send(ToJob message) {
      if (port != null && !done) {
        port.send(message);
      }
    }

    void close(int fd) {
      closed.add(fd);
      send(new ToJob.CloseOutput(fd));
    }

    /** Sends the order if it runs, and otherwise ends it with this result. */
    void stop(ToJob order, Result result) {
      if (port != null) {
        send(order);
      } else {
        forget();
        end(result);
      }
    }

    void forget() {
      if (job != null) {
        placement.remove(job);
      }
      job = null;
    }

    private void fail(String reason) {
      if (!done) {
        complain(host + ": " + reason);
      }
      end(Result.ABANDONED);
    }

    private void end(Result result) {
      if (done) {
        return;
      }
      done = true;
      running--;
      inOrder(() -> sources.forEach(Lines.Source::end));
      Result larger = result.status() > worst.status() ? result : worst;
      worst =
          new Result(
              larger.ending(),
              larger.code(),
              0,
              0,
              worst.cpuMicros() + result.cpuMicros(),
              Math.max(worst.peakMemoryBytes(), result.peakMemoryBytes()));
      readIfTaken();
      endIfDone();
    }
  }
}
