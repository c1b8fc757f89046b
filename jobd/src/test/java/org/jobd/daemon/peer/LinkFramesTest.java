package org.jobd.daemon.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.jobd.daemon.core.protocol.Lease;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.ToJob;
import org.junit.jupiter.api.Test;

class LinkFramesTest {
  private static final RunId RUN = new RunId(1, 2, 3);
  private static final Optional<QueueTerm> TERM = Optional.of(new QueueTerm(-4, 5));
  private static final List<ReplicaState.Member> MEMBERS =
      List.of(new ReplicaState.Member("a", -1));
  private static final HostRecord RECORD =
      new HostRecord(
          "a",
          1,
          2,
          13,
          true,
          false,
          new HostRecord.Load(3, 1.5f, 4.25f, 5, 6, 7, 8),
          8,
          9,
          Map.of(
              "gcc",
              new HostRecord.TypeUse(
                  10,
                  11,
                  12,
                  new JobTemplate(Map.of("cpus", "2"), new JobTemplate.Ceilings(1, 2, 3, 4, -5)))),
          Map.of("gpu", new HostRecord.ItemUse(2, 1)),
          new HostAttributes(Map.of("os", "x"), Map.of("gpus", ""), Optional.of("why")),
          new ViewSupport(ViewSupport.Status.NO_FUSE, "amd64"));
  private static final ResourceRequest TERMS =
      new ResourceRequest(
          1, 2, true, 3, 4, -5, false, Requirement.parse("a>1,b"), new Checkpoint("USR1", 6));

  @Provide
  Arbitrary<Message> messages() {
    return Arbitraries.of(
        new LinkHello("a", true),
        new SubmitterFrame.Drain(1, true),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.ListRuns(Optional.empty())),
        new ExecutorFrame.ForSubmitterCore(
            new ToSubmitter.ReplicaReport(
                Optional.of(
                    new ReplicaState(
                        MEMBERS.get(0),
                        Set.of("a"),
                        Optional.of(new ReplicaState.Group(-1, MEMBERS, 2, MEMBERS, List.of())),
                        ReplicaState.Role.LEADER,
                        3,
                        Map.of("b", 4L),
                        Optional.of("why"))))),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.CancelRun(TERM, RUN, true)),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.AcceptEviction(1)),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.KeepGrant(1)),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.ForgetRun(TERM, RUN)),
        new ExecutorFrame.ForSubmitterCore(new ToSubmitter.RunList(TERM, -1, List.of(RUN))),
        new ExecutorFrame.ForSubmitterCore(
            new ToSubmitter.RunEnded(TERM, RUN, new FromJob.Ended(Result.ABANDONED))),
        new SubmitterFrame.ForExecutorCore(
            new ToExecutor.Ticket(
                1,
                "ann",
                "gcc",
                2,
                "q",
                true,
                TERMS,
                6,
                3,
                Optional.of(new Lease(4, 5)),
                Optional.of(JobOrigin.of("laptop")))),
        new SubmitterFrame.QueueRequest(1, new QueueCall.Reserve(2)),
        new SubmitterFrame.ForReplica(ByteBuffer.wrap(new byte[] {1, 2})),
        new ExecutorFrame.QueueReply(1, new QueueAnswer.TryAgain("why", true)),
        new ExecutorFrame.QueueReply(1, new QueueAnswer.Reserved(2)),
        new ExecutorFrame.QueueReply(1, new QueueAnswer.NumberTaken()),
        new ExecutorFrame.ForSubmitterCore(
            new ToSubmitter.RunCancelled(TERM, RUN, ToSubmitter.RunCancelled.Scope.JOB, "why")),
        new SubmitterFrame.TokenOrder(
            1,
            new ToJob.ProbeDirectory(
                "ann", Bytes.of("/d"), "t", ToJob.ProbeDirectory.Action.PLACE)),
        new ExecutorFrame.TokenAnswer(
            1, new FromJob.Probed(new Directory.Identity(2, 3, 4), true, Optional.empty())),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.SpeedSample(1.5, 0.25)),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.Withdraw(1)),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.Echo(1)),
        new SubmitterFrame.ForExecutorCore(new ToExecutor.PullRecords(1)),
        new SubmitterFrame.ForJob(1, new ToJob.Credit(2)),
        new SubmitterFrame.QueryRequest(
            1,
            new Query(
                Query.Verb.SHOW,
                new Query.Requester("ann", true),
                2,
                "a",
                "7",
                "bob",
                3,
                4,
                Optional.of(new JobSignal(10, JobSignal.Target.SCRIPT, 0)),
                Environment.EMPTY.with("A", "b"),
                Optional.of(
                    Search.of(
                            Search.Subject.TIMELINE,
                            Search.Filter.ALL.withStates(Set.of(JobStatus.State.FAILED)),
                            5)
                        .forClockAhead(-7)))),
        new ExecutorFrame.QueryReply(
            1,
            Reply.of(
                new Findings.Page(
                    3,
                    List.of(
                        new Row.Job(JOB),
                        ATTEMPT,
                        new Row.Build(
                            new BuildStatus(
                                new JobId(1, "a"),
                                "jmake",
                                "ann",
                                "/d",
                                JobStatus.State.FAILED,
                                2,
                                "why",
                                3,
                                4,
                                new BuildStatus.JobCounts(5, 6, 7, 8, 9),
                                Map.of("r", 1L),
                                List.of(2L))))))),
        new ExecutorFrame.QueryReply(
            1, Reply.of(new Findings.Timeline(List.of(ATTEMPT), Map.of("b", List.of(1L, 2L))))),
        new ExecutorFrame.QueryReply(
            1, Reply.of(new Findings.Work(Findings.Work.Kind.BUILD, 1, 2))),
        new ExecutorFrame.ForSubmitterCore(
            new ToSubmitter.TicketAnswer(1, ToSubmitter.Verdict.QUEUED, new Lease(2, 3), RECORD)),
        new ExecutorFrame.ForSubmitterCore(new ToSubmitter.OwnRecord(RECORD)),
        new ExecutorFrame.ForSubmitterCore(new ToSubmitter.Heartbeat(1, 2, true)),
        new SubmitterFrame.ForExecutorCore(
            new ToExecutor.ProbeDirectory(1, "ann", Bytes.of("/d"), "t")),
        new ExecutorFrame.ForSubmitterCore(
            new ToSubmitter.ProbeResult(
                1,
                new Directory.Identity(2, 3, 4),
                true,
                false,
                true,
                Optional.of(ToSubmitter.ProbeResult.Failure.userRefused("no")))),
        new ExecutorFrame.ForSubmitterCore(
            new ToSubmitter.Records(1, List.of(new ToSubmitter.RelayedRecord(RECORD, 2)))),
        new ExecutorFrame.JobEvent(1, new FromJob.InputTaken(2)),
        new ExecutorFrame.QueryReply(
            1,
            new Reply(
                Optional.of("no"),
                Reply.ErrorKind.TEMPORARY,
                List.of(JOB),
                List.of(DETAIL),
                List.of(new Reply.UserUsage("ann", 1, 2, 3)))));
  }

  private static final JobStatus JOB =
      new JobStatus(
          "1@a",
          "cc",
          "ann",
          "gcc",
          JobStatus.State.QUEUED,
          "why",
          "b",
          -1,
          2,
          new JobStatus.TaskCounts(3, 4, 5, 6),
          new JobStatus.Usage(7, 8, 9, 10, 11, 12));

  private static final Row.Attempt ATTEMPT =
      Row.Attempt.of(
          JOB, new AttemptStatus(1, "2", 3, "b", JobStatus.State.FAILED, -1, "why", 4, 5));
  private static final Constraints CONSTRAINTS =
      new Constraints("ann", "gcc", Set.of("b"), 1, List.of(), "q", true, TERMS);

  private static final JobDetail DETAIL =
      new JobDetail(
          JOB,
          new BatchSpec(
              "cc",
              CONSTRAINTS,
              ArraySpec.NONE,
              false,
              1,
              true,
              0,
              List.of(new BatchSpec.Part("p", CONSTRAINTS, ArraySpec.parse("1-3%2"), 3, List.of())),
              BitSet.valueOf(new long[] {1}),
              Optional.of(
                  new SlurmJob(
                      OptionalLong.of(SlurmIds.FIRST),
                      Bytes.of("n"),
                      1,
                      Bytes.of("c"),
                      Bytes.of("/d"),
                      2,
                      3,
                      4,
                      5,
                      6,
                      Map.of("qos", "q")))),
          new JobControls(
              true,
              false,
              List.of(new Dependency(Dependency.Kind.STARTED, new JobId(4, "b", "7"), 2, "x")),
              JobControls.Needs.ANY,
              JobControls.IfUnmet.KEEP,
              9,
              BitSet.valueOf(new long[] {4})),
          BitSet.valueOf(new long[] {3}),
          BitSet.valueOf(new long[] {1}),
          new OutputFiles(Bytes.of("/d"), Bytes.of("o"), Bytes.of("e")),
          List.of(
              new TaskStatus(
                  1,
                  "2",
                  JobStatus.State.FAILED,
                  "why",
                  "b",
                  -3,
                  4,
                  5,
                  6,
                  7,
                  8,
                  9,
                  List.of(new HostShare("b", 2)),
                  10,
                  Optional.of(Result.Ending.TIMED_OUT))),
          "p");

  private static Message read(Message like, byte[] content) {
    return like instanceof SubmitterFrame
        ? Decoder.decode(content, SubmitterFrame::decode)
        : Decoder.decode(content, ExecutorFrame::decode);
  }

  @Property(seed = "1")
  void everyMessageSurvives(@ForAll("messages") Message sent) {
    assertThat(read(sent, new FrameReader().next(sent.toFrame()))).isEqualTo(sent);
  }

  @Property(seed = "2", tries = 20_000)
  void aDamagedFrameIsRefusedOrIsSomeOtherMessage(
      @ForAll("messages") Message sent, @ForAll Random random) {
    byte[] damaged = new FrameReader().next(sent.toFrame());
    damaged[random.nextInt(damaged.length)] ^= (byte) (1 + random.nextInt(255));
    try {
      assertThat(read(sent, damaged).toFrame().remaining()).isPositive();
    } catch (MalformedFrameException refused) {
      assertThat(refused).message().isNotBlank();
    }
  }

  @Test
  void anotherVersionIsNamed() {
    assertThatThrownBy(() -> Decoder.decode(new byte[] {0, 0, 0, 0, 9}, ExecutorFrame::decode))
        .hasMessageContaining("version 9");
  }
}
