package org.jobd.daemon.core.replica;

import io.microraft.QueryPolicy;
import io.microraft.RaftConfig;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import io.microraft.model.message.InstallSnapshotRequest;
import io.microraft.model.message.RaftMessage;
import io.microraft.report.RaftGroupMembers;
import io.microraft.report.RaftLogStats;
import io.microraft.report.RaftNodeReport;
import io.microraft.transport.Transport;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Message;

/**
 * A controller that has joined a queue: one MicroRaft node, from its start until it fails or stops.
 */
final class RaftMember implements Transport {
  /**
   * A change is cut into entries of this size. A full message of entries is then too small to wait
   * for a link's other large messages, and the entries that MicroRaft keeps in memory have a bound.
   */
  private static final int PIECE_BYTES = 4000;

  private static final int ENTRIES_PER_MESSAGE = 16;
  private static final int PIECES_IN_FLIGHT = 128;

  /**
   * A change stays in the log for about this long at most, since it may hold a job's environment.
   */
  private static final long KEEP_CHANGES_MILLIS = 3_600_000;

  /** MicroRaft's shortest times. A leader's death is noticed after 2 to 3 s. */
  private static final int HEARTBEAT_SECONDS = 1;

  private static final int LEADER_TIMEOUT_SECONDS = 2;
  private static final int ELECTION_MILLIS = 300;

  private final Replica.Context context;
  private final ReplicaState.Member self;
  private final ReplicaState.Group joined;
  private final RaftRuntime.Scheduler scheduler;
  private final QueueMachine machine;
  private final CopyTransfer transfer;
  private final RaftNode node;

  /** When the log was last cut, or held no change. */
  private long logCleanMillis;

  private long lastSnapshotIndex;
  private long lastCommitIndex;
  private Map<ReplicaState.Member, Long> lags = Map.of();
  private Optional<Throwable> failure = Optional.empty();

  RaftMember(
      Replica.Context context,
      ReplicaState.Member self,
      ReplicaState.Group joined,
      ReplicaPorts.Storage storage,
      RaftRuntime.Scheduler scheduler)
      throws IOException {
    this.context = context;
    this.self = self;
    this.joined = joined;
    this.scheduler = scheduler;
    this.machine = new QueueMachine(storage.queue(), this::term);
    this.transfer =
        new CopyTransfer(storage.queue(), context.clock(), context.random(), this::post);
    this.logCleanMillis = context.clock().millis();
    StoredLog log = new StoredLog(storage);
    this.node =
        RaftNode.newBuilder()
            .setGroupId(joined.queue())
            .setRestoredState(log.restore(self, joined.founders()))
            .setConfig(
                RaftConfig.newBuilder()
                    .setLeaderHeartbeatPeriodSecs(HEARTBEAT_SECONDS)
                    .setLeaderHeartbeatTimeoutSecs(LEADER_TIMEOUT_SECONDS)
                    .setLeaderElectionTimeoutMillis(ELECTION_MILLIS)
                    .setAppendEntriesRequestBatchSize(ENTRIES_PER_MESSAGE)
                    .setMaxPendingLogEntryCount(4 * PIECES_IN_FLIGHT)
                    .setCommitCountToTakeSnapshot(context.snapshotEntries())
                    .setTransferSnapshotsFromFollowersEnabled(false)
                    .build())
            .setExecutor(new RaftRuntime(scheduler))
            .setClock(RaftRuntime.clock(context.clock()))
            .setRandom(context.random())
            .setTransport(this)
            .setStore(log)
            .setStateMachine(machine)
            .setRaftNodeReportListener(this::reported)
            .build();
  }

  void start() {
    var unused =
        node.start()
            .whenComplete(
                (started, error) -> failure = Optional.ofNullable(error).or(() -> failure));
  }

  private void reported(RaftNodeReport report) {
    if (report.getReason() == RaftNodeReport.RaftNodeReportReason.FATAL_FAILURE) {
      failure = Optional.of(new IOException("it cannot write its log"));
    }
  }

  /** Returns why this node can no longer be used. */
  Optional<Throwable> failure() {
    return machine.failure().<Throwable>map(cause -> cause).or(() -> failure);
  }

  int term() {
    return node.getTerm().getTerm();
  }

  ReplicaState.Role role() {
    RaftEndpoint endpoint = node.getLocalEndpoint();
    if (endpoint.equals(node.getTerm().getLeaderEndpoint())
        && machine.appliedTerm() == term()
        && node.getStatus() != RaftNodeStatus.TERMINATED
        && node.getEffectiveMembers().getVotingMembers().contains(endpoint)) {
      return ReplicaState.Role.LEADER;
    }
    return node.getCommittedMembers().getVotingMembers().contains(endpoint)
        ? ReplicaState.Role.FOLLOWER
        : ReplicaState.Role.JOINING;
  }

  /** Returns the newest members that are known to be committed. */
  ReplicaState.Group group() {
    RaftGroupMembers members = node.getCommittedMembers();
    return members.getLogIndex() <= joined.index()
        ? joined
        : new ReplicaState.Group(
            joined.queue(),
            joined.founders(),
            members.getLogIndex(),
            Endpoint.members(members.getMembers()),
            Endpoint.members(members.getVotingMembers()));
  }

  /** Returns whether this member has been removed, going by its own log or another's word. */
  boolean isRemoved(Stream<ReplicaState.Group> reported) {
    // A node also terminates when its disk fails, and must then keep its files.
    return (node.getStatus() == RaftNodeStatus.TERMINATED
            && failure().isEmpty()
            && !node.getCommittedMembers().getMembers().contains(node.getLocalEndpoint()))
        || Stream.concat(Stream.of(group()), reported)
            .anyMatch(
                group ->
                    group.queue() == joined.queue()
                        && group.index() >= joined.index()
                        && !group.members().contains(self));
  }

  /** Returns whether a host is a member, or is about to be one. */
  boolean includes(String host) {
    return MemberChange.hosts(group().members()).contains(host)
        || MemberChange.hosts(Endpoint.members(node.getEffectiveMembers().getMembers()))
            .contains(host);
  }

  Map<String, Long> lags() {
    Map<String, Long> byHost = new TreeMap<>();
    lags.forEach((member, lag) -> byHost.put(member.host(), lag));
    return role() == ReplicaState.Role.LEADER ? byHost : Map.of();
  }

  void receive(String host, Envelope envelope) throws IOException {
    if (envelope.queue() != joined.queue() || envelope.toIncarnation() != self.incarnation()) {
      return;
    }
    ReplicaState.Member sender = new ReplicaState.Member(host, envelope.fromIncarnation());
    if (envelope.body() instanceof Envelope.FetchCopy fetch) {
      transfer.serve(sender, fetch);
    } else if (envelope.body() instanceof Envelope.CopyPiece piece) {
      transfer.received(sender, piece);
    } else if (envelope.body() instanceof Envelope.Raft raft
        && (!(raft.message() instanceof InstallSnapshotRequest snapshot)
            || transfer.holdsOrFetches(snapshot.getSnapshotIndex(), sender))) {
      node.handle(raft.message());
    }
  }

  @Override
  public void send(RaftEndpoint target, RaftMessage message) {
    post(Endpoint.member(target), new Envelope.Raft(message));
  }

  private void post(ReplicaState.Member target, Envelope.Body body) {
    context
        .ports()
        .send(
            target.host(),
            Message.toBytes(
                new Envelope(joined.queue(), self.incarnation(), target.incarnation(), body)));
  }

  @Override
  public boolean isReachable(RaftEndpoint endpoint) {
    return true; // asked only for transfers from followers, which are off
  }

  /**
   * Commits a change from this offset on, and then runs the action. An empty change adds no entry,
   * and only has a majority confirm that this controller still leads.
   */
  void commit(int term, byte[] change, int offset, Runnable done) {
    if (role() != ReplicaState.Role.LEADER || term != term()) {
      return;
    }
    CompletableFuture<?> last =
        change.length == 0
            ? node.query(
                QueueMachine.NOTHING, QueryPolicy.LINEARIZABLE, Optional.empty(), Optional.empty())
            : CompletableFuture.completedFuture(null);
    int end = Math.min(change.length, offset + PIECES_IN_FLIGHT * PIECE_BYTES);
    for (int from = offset; from < end && !last.isCompletedExceptionally(); from += PIECE_BYTES) {
      int to = Math.min(end, from + PIECE_BYTES);
      last =
          node.replicate(
              new Operation.Piece(
                  from == 0, to == change.length, Bytes.of(Arrays.copyOfRange(change, from, to))));
    }
    var unused =
        last.whenComplete(
            (result, error) -> {
              if (error == null && end == change.length) {
                done.run();
              } else {
                scheduler.schedule(
                    0,
                    error == null
                        ? () -> commit(term, change, end, done)
                        : () -> refused(term, error));
              }
            });
  }

  /** A leader that has not committed a change must not go on as if it had, so it starts afresh. */
  private void refused(int term, Throwable error) {
    if (role() == ReplicaState.Role.LEADER && term == term()) {
      failure = Optional.of(error);
    }
  }

  /**
   * Has all members cut their logs soon. MicroRaft can cut a log on request, but version 0.9 loses
   * entries in memory if that comes within a few hundred entries of another cut.
   */
  private void fillLog() {
    for (int i = 0; i < PIECES_IN_FLIGHT; i++) {
      var unused = node.replicate(new Operation.Filler());
    }
  }

  void tick() throws IOException {
    transfer.tick();
    RaftLogStats log = node.getReport().join().getResult().getLog();
    // Entries of the last second may still be on their way, so they do not count as lag.
    Map<ReplicaState.Member, Long> behind = new HashMap<>();
    log.getFollowerMatchIndices()
        .forEach(
            (follower, index) ->
                behind.put(Endpoint.member(follower), Math.max(0, lastCommitIndex - index)));
    lags = behind;
    lastCommitIndex = log.getCommitIndex();
    long now = context.clock().millis();
    if (!machine.hasChangesInLog() || log.getLastSnapshotIndex() > lastSnapshotIndex) {
      logCleanMillis = now;
      lastSnapshotIndex = log.getLastSnapshotIndex();
    } else if (now - logCleanMillis >= KEEP_CHANGES_MILLIS
        && role() == ReplicaState.Role.LEADER
        && log.getCommitIndex() == log.getLastLogOrSnapshotIndex()) {
      fillLog();
    }
  }

  /** Takes the next step towards the listed controllers, if this controller leads. */
  void changeMembers(ReplicaState own, Map<String, ReplicaState> answering) {
    if (own.role() != ReplicaState.Role.LEADER || node.getStatus() != RaftNodeStatus.ACTIVE) {
      return;
    }
    MemberChange.next(own, answering, member -> lags.getOrDefault(member, 1L) == 0)
        .ifPresent(
            change -> {
              var unused =
                  node.changeMembership(
                      new Endpoint(change.member()),
                      change.mode(),
                      node.getCommittedMembers().getLogIndex());
            });
  }
}
