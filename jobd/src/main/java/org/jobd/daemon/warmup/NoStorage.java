package org.jobd.daemon.warmup;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.core.admission.Allocation;
import org.jobd.daemon.core.admission.DetachedRunner;
import org.jobd.daemon.core.attached.AttachedJobs;
import org.jobd.daemon.core.batch.JobStore;
import org.jobd.daemon.peer.Links;
import org.jobd.daemon.peer.QueueAnswer;
import org.jobd.daemon.peer.QueueCall;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.wire.ToJob;

/** The ports of a made-up host, which has no detached jobs and keeps no history. */
final class NoStorage implements JobStore, DetachedRunner, AttachedJobs.History, Links.Services {
  private long lastNumber;

  @Override
  public long nextNumber() {
    return ++lastNumber;
  }

  @Override
  public void add(JobStatus job, List<AttemptStatus> attempts, Optional<JobStatus> replaced) {}

  @Override
  public void withdraw(long number) {}

  @Override
  public void put(BuildStatus build) {}

  @Override
  public void put(long job, AttemptStatus attempt) {}

  @Override
  public void put(JobStatus job, JobControls controls) {}

  @Override
  public void put(long job, TaskStatus task) {}

  @Override
  public void commit(
      long job,
      int argumentPosition,
      Consumer<Optional<BatchCommand>> done,
      Consumer<String> failed) {}

  @Override
  public void afterCommit(Runnable action) {}

  @Override
  public void ifKnown(long job, Runnable action) {}

  @Override
  public Optional<String> error() {
    return Optional.empty();
  }

  @Override
  public long epoch() {
    return 0;
  }

  @Override
  public void start(Key key, Allocation allocation, BatchCommand.TaskLaunch start) {}

  @Override
  public void order(Key key, ToJob order) {}

  @Override
  public void discard(Key key) {}

  @Override
  public void answer(Query query, Consumer<Reply> reply) {}

  @Override
  public void answer(String host, QueueCall call, Consumer<QueueAnswer> answer) {}

  @Override
  public void toReplica(String host, ByteBuffer message) {}
}
