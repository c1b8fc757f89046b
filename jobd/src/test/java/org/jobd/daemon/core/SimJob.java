package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.core.attached.AttachedJob;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.core.attached.JobEnding;
import org.jobd.daemon.core.attached.JobKind;
import org.jobd.daemon.core.attached.Order;
import org.jobd.daemon.core.attached.Reason;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToLauncher;

/**
 * A simulated caller and its attached job. It carries out the orders of a real {@link AttachedJob}
 * as the daemon's adapters do, and fails the test at the first order that breaks one of the
 * promises in docs/concepts.md.
 */
final class SimJob implements AttachedJob.Driver {
  enum EndState {
    SUCCEEDED,
    FAILED,
    REFUSED,
    LOST,
    UNSHARED,
    STOPPED
  }

  static final FromJob.NotStarted GRANT_EXPIRED =
      new FromJob.NotStarted(FromJob.StartFailure.LEASE, "its grant lapsed");

  private static final Launch.Streams STREAMS =
      new Launch.Streams(
          Launch.StreamKind.PIPE,
          Launch.StreamKind.PIPE,
          Launch.StreamKind.PIPE,
          TerminalSize.NONE);

  final SimHost origin;
  final Constraints constraints;
  final SimCommand command;
  final long millis;
  final long submittedMicros;
  final AttachedJob attached;
  final List<SimAttempt> attempts = new ArrayList<>();
  long startedMicros = -1;
  long endedMicros;
  String host = "";
  EndState outcome;
  String message;
  SimProcess process;
  boolean readOnly;
  boolean ranHere;

  /** The status that the command exits with. */
  int status;

  private final Node daemon;
  private final int taskCount;
  private final Map<Integer, SimAttempt> current = new HashMap<>();

  /** For each task that has had effects, the attempt that had them, or this job if it ran here. */
  private final Map<Integer, Object> effects = new HashMap<>();

  /** The tasks whose command has exited with 0, and whose files the caller has. */
  private final Set<Integer> succeeded = new HashSet<>();

  private Runnable removeToken = () -> {};
  private int tokenOrders;
  private Object cpuRequest;

  SimJob(
      SimHost origin,
      Constraints constraints,
      TransferSpec transferSpec,
      JobKind kind,
      Request.ViewPolicy viewPolicy,
      SimCommand command,
      Optional<BuildQueue> build) {
    this.origin = origin;
    this.command = command;
    this.daemon = origin.node;
    this.constraints = constraints;
    this.millis = command.millis();
    this.submittedMicros = origin.simulation.micros();
    this.taskCount = kind == JobKind.EVERY_HOST ? constraints.hosts().size() : 1;
    Request request =
        new Request(
            "job",
            constraints,
            new Launch(
                new Program(Bytes.list(command.name()), Environment.EMPTY, Bytes.EMPTY),
                0,
                0,
                STREAMS,
                new Launch.Location(
                    Bytes.of("/"), command.inputs().stream().map(Bytes::of).toList(), List.of())),
            false,
            build.isPresent() ? Bytes.of(command.name()) : Bytes.EMPTY,
            Bytes.of("source"),
            List.of(),
            List.of(),
            transferSpec,
            Request.Fallback.NONE,
            viewPolicy);
    this.attached =
        kind == JobKind.EVERY_HOST
            ? daemon
                .attached()
                .create(request, TaskSet.onEachHost(constraints, TaskSet.Output.LINES), this)
            : daemon.attached().create(request, kind, build, this);
  }

  boolean started() {
    return process != null;
  }

  long waitedMillis() {
    return (startedMicros - submittedMicros) / 1000;
  }

  void killCaller() {
    attached.callerGone();
  }

  /** The job's daemon has died, so the launcher exits with 255. */
  void daemonDied() {
    end(EndState.STOPPED, "");
  }

  /** Notes that the command of a task is changing what its caller can see. */
  void hasEffects(int task, Object source) {
    assertThat(effects.computeIfAbsent(task, first -> source))
        .as("a task has its effects once")
        .isSameAs(source);
    assertThat(outcome).as("a job that was given up stays dead").isIn(null, EndState.STOPPED);
  }

  @Override
  public void carryOut(int task, Order order) {
    assertThat(outcome).as("a job that has ended gives no order, such as %s", order).isNull();
    if (order instanceof Order.Prepare prepare) {
      prepare(task, prepare.constraints());
    } else if (order instanceof Order.Start start) {
      SimAttempt attempt = new SimAttempt(this, task, start);
      assertThat(current.put(task, attempt)).as("a task has one attempt at a time").isNull();
      attempts.add(attempt);
    } else if (order instanceof Order.Run) {
      current.get(task).run();
    } else if (order instanceof Order.Signal signal) {
      current.get(task).signal(signal.number());
    } else if (order instanceof Order.Kill) {
      current.get(task).signal(Signals.KILL);
    } else if (order instanceof Order.Discard) {
      current.remove(task).discard();
    } else if (order instanceof Order.Commit) {
      current.get(task).view.commit();
    } else if (order instanceof Order.Deliver deliver) {
      deliver(task, deliver);
    } else if (order instanceof Order.AwaitCpu) {
      awaitCpu(task);
    } else if (order instanceof Order.ReleaseCpu) {
      cpuRequest = null;
    } else if (order instanceof Order.SpawnHere) {
      spawnHere(task);
    } else if (order instanceof Order.MeasureInput) {
      later(50, () -> attached.inputMeasured(task, command.inputBytes()));
    } else if (order instanceof Order.PlaceToken token) {
      placeToken(task, token);
    } else if (order instanceof Order.RemoveToken) {
      removeToken.run();
      tokenDone(task, Optional.empty());
    } else if (order instanceof Order.End end) {
      taskEnded(task, end);
    }
  }

  private void prepare(int task, Constraints asked) {
    attached.handle(task, new Event.Prepared(asked, Optional.empty()));
  }

  private void deliver(int task, Order.Deliver order) {
    SimAttempt attempt = current.get(task);
    assertThat(attempt.view == null || attempt.view.committed)
        .as("a view's output is shown only after its commit")
        .isTrue();
    if (order.keepFiles() && attempt.shipped) {
      hasEffects(task, attempt);
    }
    if (attempt.exitedWithZero && (order.keepFiles() || !attempt.shipped)) {
      succeeded.add(task);
    }
  }

  private void awaitCpu(int task) {
    Object request = new Object();
    cpuRequest = request;
    later(
        1000L * origin.simulation.random.nextInt(200),
        () -> {
          if (cpuRequest == request) {
            attached.handle(task, new Event.CpuFree());
          }
        });
  }

  private void spawnHere(int task) {
    assertThat(ranHere).as("a job is run here once").isFalse();
    hasEffects(task, this);
    ranHere = true;
    later(
        1000 * millis,
        () -> {
          if (status == 0) {
            succeeded.add(task);
          }
          attached.handle(task, new Event.ChildEnded(SimProcess.exit(status)));
        });
  }

  private void placeToken(int task, Order.PlaceToken token) {
    if (!readOnly) {
      Set<String> disk =
          origin.simulation.tokens.computeIfAbsent(
              origin.disk(token.directory().path().toString()), name -> new HashSet<>());
      disk.add(token.name());
      origin.simulation.tokensWritten++;
      removeToken = () -> disk.remove(token.name());
    }
    tokenDone(task, readOnly ? Optional.of("Read-only file system") : Optional.empty());
  }

  private void tokenDone(int task, Optional<String> error) {
    int order = ++tokenOrders;
    later(
        50,
        () -> {
          if (order == tokenOrders) {
            attached.tokenDone(task, error);
          }
        });
  }

  /** Runs the action in the job's daemon, unless that has died by then. */
  void later(long micros, Runnable action) {
    origin.simulation.afterMicros(micros, () -> origin.whenAwake(daemon, action));
  }

  private void taskEnded(int task, Order.End end) {
    assertThat(current).as("a task that has ended has no attempt").doesNotContainKey(task);
    assertThat(cpuRequest).as("a task that has ended holds no CPU").isNull();
    if (end.outcome() instanceof org.jobd.daemon.core.attached.Outcome.Lost) {
      assertThat(attempts)
          .as("a task that is reported lost can change no more files")
          .noneMatch(attempt -> attempt.task == task && attempt.isAlive() && !attempt.shipped);
    } else if (end.outcome() instanceof org.jobd.daemon.core.attached.Outcome.Failed) {
      assertThat(effects).as("a task that was refused never ran").doesNotContainKey(task);
    }
  }

  @Override
  public void finish(JobEnding ending) {
    if (ending.lastOrder().equals(new ToLauncher.Exit(0))
        || ending.state() == JobStatus.State.FINISHED) {
      assertThat(succeeded).as("a job succeeds only if every task has").hasSize(taskCount);
    }
    end(outcomeOf(ending), ending.message().orElse(""));
  }

  private EndState outcomeOf(JobEnding ending) {
    Reason reason = ending.reason().orElse(null);
    if (ending.state() == JobStatus.State.FINISHED) {
      return EndState.SUCCEEDED;
    } else if (ending.state() == JobStatus.State.CANCELLED) {
      return EndState.STOPPED;
    } else if (reason instanceof Reason.Unshared) {
      return EndState.UNSHARED;
    } else if (reason instanceof Reason.HostLost || reason instanceof Reason.EndedByHost) {
      return EndState.LOST;
    }
    return effects.isEmpty() ? EndState.REFUSED : EndState.FAILED;
  }

  private void end(EndState how, String why) {
    assertThat(outcome).as("a job ends once").isNull();
    removeToken.run();
    outcome = how;
    message = why;
    endedMicros = origin.simulation.micros();
    origin.submitted.remove(this);
  }
}
