package org.jobd.daemon.core.attached;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.ShippingHosts;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The machine alone: events in, orders out. */
class AttachedTaskTest {
  private static final List<Directory> SOURCE =
      List.of(new Directory(Bytes.of("/src"), new Directory.Identity(1, 1, 1)));
  private static final Constraints CONSTRAINTS =
      new Constraints("ann", "gcc", Set.of(), 1, SOURCE)
          .withShippingHosts(ShippingHosts.ofViews(Set.of("v")));
  private static final TransferSpec COMPILE =
      new TransferSpec.OneCompile(
          new Compile(
              Bytes.of("cc"), "c", Bytes.of("a.c"), Bytes.of("a.o"), List.of(), Optional.empty()));
  private static final TransferSpec FILES = new TransferSpec.Files(List.of(), List.of());
  private static final Event LOST = new Event.HostLost("it fell silent");

  private record FixedClock() implements Clock {
    @Override
    public long millis() {
      return 0;
    }

    @Override
    public long wallMillis() {
      return 0;
    }
  }

  private AttachedTask task;

  private void queue(TransferSpec transfer) {
    queue(transfer, Request.ViewPolicy.NO_VIEW);
  }

  private void queue(TransferSpec transfer, Request.ViewPolicy viewPolicy) {
    Launch launch =
        new Launch(
            new Program(Bytes.list("cc"), Environment.EMPTY, Bytes.EMPTY),
            0,
            0,
            new Launch.Streams(
                Launch.StreamKind.PIPE,
                Launch.StreamKind.PIPE,
                Launch.StreamKind.PIPE,
                TerminalSize.NONE),
            Launch.Location.of(Bytes.of("/src")));
    Request request =
        new Request(
            "cc",
            CONSTRAINTS,
            launch,
            false,
            Bytes.of("a.o"),
            Bytes.of("a.c"),
            List.of(),
            List.of(),
            transfer,
            Request.Fallback.NONE,
            viewPolicy);
    task =
        new AttachedTask(
            request, CONSTRAINTS, JobKind.UNDER_MAKE, 3, new ViewHistory(new FixedClock()));
    assertThat(task.begin()).containsExactly(new Order.Prepare(CONSTRAINTS));
    assertThat(prepared()).containsExactly(new Order.Enqueue(CONSTRAINTS));
  }

  private List<Order> prepared() {
    return task.handle(new Event.Prepared(CONSTRAINTS, Optional.empty()));
  }

  private void runShared() {
    queue(TransferSpec.NONE);
    Grant grant = new Grant("b", 1, SOURCE, false);
    assertThat(task.handle(new Event.Granted(grant)))
        .containsExactly(new Order.Start(grant, new FileAccess.Shared()), new Order.Run());
  }

  private void shipTo(String host) {
    task.handle(new Event.Granted(new Grant(host, 1, List.of(), false)));
    assertThat(task.handle(new Event.Uploaded())).containsExactly(new Order.Run());
  }

  private static Result exit(int status) {
    return new Result(Result.Ending.EXITED, status, 0, 0, 0, 0);
  }

  private static Event exited(int status, boolean printed) {
    return new Event.Exited(exit(status), printed, Optional.empty());
  }

  private Outcome outcome() {
    return ((TaskState.Ended) task.state()).outcome();
  }

  @Test
  void aJobThatExitsIsDeliveredAndThenGivesUpAllThatItHolds() {
    runShared();
    assertThat(task.handle(exited(3, false)))
        .containsExactly(
            new Order.Deliver(exit(3), false),
            new Order.Discard(),
            new Order.Dequeue(),
            new Order.End(new Outcome.Exited(exit(3))));
    assertThat(task.handle(LOST)).isEmpty();
  }

  @Test
  void aJobInASharedDirectoryIsNotRepeatedWhenItsHostIsLost() {
    runShared();
    task.handle(LOST);
    assertThat(outcome()).isEqualTo(new Outcome.Lost(new Reason.HostLost("b", "it fell silent")));
  }

  @Test
  void aShippedJobIsRepeatedOnAnotherHost() {
    queue(FILES);
    shipTo("b");
    assertThat(task.handle(LOST)).endsWith(new Order.Prepare(CONSTRAINTS));
    assertThat(prepared()).containsExactly(new Order.Enqueue(CONSTRAINTS.avoiding(Set.of("b"))));
  }

  @Test
  void aShippedJobWhoseOutputHasBeenSeenIsNotRepeated() {
    queue(FILES);
    shipTo("b");
    task.handle(new Event.EffectsShown());
    task.handle(LOST);
    assertThat(outcome()).isInstanceOf(Outcome.Lost.class);
  }

  @Test
  void aCompileThatLosesThreeHostsRunsHere() {
    queue(COMPILE);
    for (String host : List.of("b", "c", "d")) {
      prepared();
      shipTo(host);
      task.handle(LOST);
    }
    assertThat(task.state()).isInstanceOf(TaskState.WaitingForCpu.class);
  }

  @ParameterizedTest
  @CsvSource({"1,false", "0,true"})
  void aShippedCompileThatFailsOrWarnsIsRepeatedHereUnseen(int status, boolean printed) {
    queue(COMPILE);
    shipTo("b");
    assertThat(task.handle(exited(status, printed)))
        .doesNotHaveAnyElementsOfTypes(Order.Deliver.class)
        .endsWith(new Order.AwaitCpu());
    assertThat(task.handle(new Event.CpuFree())).containsExactly(new Order.SpawnHere());
    task.handle(new Event.ChildEnded(exit(0)));
    assertThat(outcome().status()).isZero();
  }

  @Test
  void theObjectOfAnInterruptedRecipeIsNotKept() {
    queue(COMPILE);
    shipTo("b");
    assertThat(task.handle(new Event.Signalled(Signals.INT)))
        .containsExactly(new Order.Signal(Signals.INT));
    assertThat(task.handle(exited(0, false))).startsWith(new Order.Deliver(exit(0), false));
  }

  private ViewOptions startInView(List<Directory> checks, boolean cachesNames) {
    List<Order> orders = task.handle(new Event.Granted(new Grant("v", 1, checks, cachesNames)));
    return ((FileAccess.View) ((Order.Start) orders.get(0)).access()).options();
  }

  @Test
  void aHostThatSeesTheDirectoryThroughACachingMountGivesAView() {
    queue(COMPILE, Request.ViewPolicy.REPEAT_HERE);
    assertThat(startInView(SOURCE, true).refresh()).isFalse();
  }

  @Test
  void aStaleViewIsRefreshedOnceAndThenTheJobRunsHere() {
    Event stale = new Event.LeftView(new ViewExit(ViewExit.Cause.STALE, "a.h"));
    queue(TransferSpec.NONE, Request.ViewPolicy.REPEAT_HERE);
    startInView(List.of(), false);
    task.handle(stale);
    prepared();
    assertThat(startInView(List.of(), false).refresh()).isTrue();
    assertThat(task.handle(stale)).endsWith(new Order.AwaitCpu());
  }

  @Test
  void aCommitIsAwaitedWhateverHappensMeanwhile() {
    queue(TransferSpec.NONE, Request.ViewPolicy.REPEAT_HERE);
    startInView(List.of(), false);
    assertThat(task.handle(new Event.ViewDone(exit(0), Bytes.list("/a.o"), 0)))
        .containsExactly(new Order.Dequeue(), new Order.LockPaths(Bytes.list("/a.o")));
    assertThat(task.handle(new Event.PathsLocked())).containsExactly(new Order.Commit());
    for (Event event :
        List.of(
            LOST,
            new Event.Signalled(Signals.TSTP),
            new Event.Cancelled(new Reason.Cancelled("bob")))) {
      assertThat(task.handle(event)).isEmpty();
    }
    assertThat(task.handle(new Event.Committed()))
        .startsWith(new Order.Deliver(exit(0), true))
        .contains(new Order.UnlockPaths());
  }

  @Test
  void aJobLeavesTheQueueWhileItsCallerIsStopped() {
    queue(TransferSpec.NONE);
    assertThat(task.handle(new Event.Signalled(Signals.TSTP))).containsExactly(new Order.Dequeue());
    assertThat(task.handle(new Event.Signalled(Signals.CONT)))
        .containsExactly(new Order.Prepare(CONSTRAINTS));
  }

  @Test
  void aRunningJobThatIsCancelledEndsOnlyOnceItIsDead() {
    runShared();
    Reason.Cancelled reason = new Reason.Cancelled("bob");
    assertThat(task.handle(new Event.Cancelled(reason))).containsExactly(new Order.Kill());
    task.handle(new Event.Exited(Result.ABANDONED, false, Optional.empty()));
    assertThat(outcome()).isEqualTo(new Outcome.Stopped(reason));
  }

  @Test
  void aJobThatNoHostWillStartFailsInTheEnd() {
    queue(TransferSpec.NONE);
    FromJob.NotStarted refusal = new FromJob.NotStarted(FromJob.StartFailure.LEASE, "lapsed");
    int grants = 0;
    for (; task.state() instanceof TaskState.Queued && grants < 100; grants++) {
      task.handle(new Event.Granted(new Grant("b", grants, SOURCE, false)));
      task.handle(new Event.NotStarted(refusal));
    }
    assertThat(grants).as("ten, and one for each listed host").isEqualTo(13);
    assertThat(outcome()).isEqualTo(new Outcome.Failed(new Reason.CannotStart("b", refusal)));
  }
}
