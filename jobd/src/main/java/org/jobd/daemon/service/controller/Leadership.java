package org.jobd.daemon.service.controller;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.peer.QueueAnswer;
import org.jobd.daemon.peer.QueueCall;
import org.jobd.daemon.service.keeper.Keeper;
import org.jobd.daemon.service.keeper.KeptJobs;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.SlurmIds;

/**
 * One term in which this host leads the controllers, and so keeps their jobs and answers for them.
 */
final class Leadership {
  private static final int MAX_RESERVED_NUMBERS = 10_000;

  /** All hosts' numbers follow the queue's, so no one host may use them up by a leap. */
  private static final long MAX_LEAP = 10_000_000_000L;

  /** Bounds the jobs that are in memory on their way into the log. A larger one goes alone. */
  private static final long MAX_ARRIVING_BYTES = 8 << 20;

  final QueueTerm term;
  private final Node node;
  private final SqliteJobStore store;
  private final Keeper keeper;

  /** Whether each commit has succeeded. One is under way at a time. */
  private final BlockingQueue<Boolean> commits = new ArrayBlockingQueue<>(2);

  /** The numbers that have been given out in this term, and that no job has yet been sent for. */
  private final Set<Long> reserved = new LinkedHashSet<>();

  /** The size of each job that is being stored, by its number. */
  private final Map<Long, Long> arriving = new HashMap<>();

  private long highestNumber;
  private boolean isOver;

  Leadership(
      QueueTerm term,
      EventLoop loop,
      Node node,
      Cluster cluster,
      ReplicaThread replica,
      SqliteJobStore ownStore) {
    this.term = term;
    this.node = node;
    this.store = ownStore.replicated(replica.queueFile(), change -> commit(replica, change));
    Batch batch = node.lead(term, store);
    this.keeper =
        new Keeper(
            loop,
            new KeptJobs("the controllers", batch, store, Optional.empty(), node.membership()),
            cluster,
            () -> SlurmIds.controllersBlock(cluster.hostNames()));
    store.open(
        saved -> {
          if (!isOver) {
            highestNumber = store.highestNumber();
            batch.restore(saved);
          }
        });
  }

  /** Runs on the store's thread. */
  private void commit(ReplicaThread replica, byte[] change) throws IOException {
    replica.commit(term, change, () -> commits.add(true));
    try {
      if (commits.take()) {
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new IOException(whyOver());
  }

  private String whyOver() {
    return node.name() + " no longer leads the controllers; see `jobctl hosts`";
  }

  /** Returns why this controller cannot read or write the queue, though it leads. */
  Optional<String> error() {
    return store.error();
  }

  void end() {
    isOver = true;
    node.resign();
    keeper.stop();
    store.abandon(whyOver());
    commits.add(false);
  }

  /** An answer that is ready only after the term is over may be out of date, and is not given. */
  void answer(String host, QueueCall call, Consumer<QueueAnswer> callback) {
    Consumer<QueueAnswer> answer =
        ready -> callback.accept(isOver ? new QueueAnswer.TryAgain(whyOver(), true) : ready);
    if (call instanceof QueueCall.Ask ask) {
      ifQueueHasJob(
          ask.query(),
          answer,
          () -> keeper.answer(ask.query(), reply -> answer.accept(new QueueAnswer.Replied(reply))));
    } else if (call instanceof QueueCall.Reserve reserve) {
      reserve(reserve.lowest(), answer);
    } else if (call instanceof QueueCall.Submit submit) {
      JobId id = new JobId(submit.number(), host);
      long bytes =
          submit.submission().batchCommand().sizeBytes()
              + submit.submission().batchCommand().lastArguments().stream()
                  .mapToLong(word -> word.latin1().length())
                  .sum();
      createOnce(id, bytes, answer, reply -> keeper.accept(submit.submission(), () -> id, reply));
    } else if (call instanceof QueueCall.Retry retry) {
      JobId id = new JobId(retry.number(), host);
      ifQueueHasJob(
          retry.query(),
          answer,
          () ->
              createOnce(
                  id,
                  MAX_ARRIVING_BYTES,
                  answer,
                  reply -> keeper.retry(retry.query(), () -> id, reply)));
    }
  }

  /**
   * Numbers are unique in the queue, but the id with the same number at another host is not ours.
   */
  private void ifQueueHasJob(Query query, Consumer<QueueAnswer> answer, Runnable next) {
    if (!query.verb().namesJob()) {
      next.run();
      return;
    }
    keeper.answer(
        query.withVerb(Query.Verb.FIND).withJob(query.jobNumber(), ""),
        found -> {
          if (found.failed() && !found.isUnknownJob()) {
            answer.accept(new QueueAnswer.Replied(found));
          } else if (!found.failed()
              && (query.jobHost().isEmpty()
                  || found.job().jobId().host().equals(query.jobHost()))) {
            next.run();
          } else {
            answer.accept(new QueueAnswer.NoSuchJob());
          }
        });
  }

  /**
   * Asks a majority first, so that a leader which has just lost it is sent no job to leave in
   * doubt.
   */
  private void reserve(long lowest, Consumer<QueueAnswer> answer) {
    store.commit(
        error -> {
          if (error.isPresent() || lowest > highestNumber + MAX_LEAP) {
            answer.accept(
                new QueueAnswer.Replied(
                    Reply.refusal(
                        error.orElse(
                            "this host's job numbers are too high; write a lower one in next-job"))));
            return;
          }
          highestNumber = Math.max(lowest, highestNumber + 1);
          highestNumber = SlurmIds.contains(highestNumber) ? SlurmIds.END : highestNumber;
          reserved.add(highestNumber);
          if (reserved.size() > MAX_RESERVED_NUMBERS) {
            reserved.remove(reserved.iterator().next());
          }
          answer.accept(new QueueAnswer.Reserved(highestNumber));
        });
  }

  /** Makes a job, unless this call has been made before and some leader has the job already. */
  private void createOnce(
      JobId id, long bytes, Consumer<QueueAnswer> answer, Consumer<Consumer<Reply>> create) {
    long arrivingBytes = arriving.values().stream().mapToLong(size -> size).sum();
    if (arriving.containsKey(id.number())
        || (arrivingBytes > 0 && arrivingBytes + bytes > MAX_ARRIVING_BYTES)) {
      answer.accept(
          new QueueAnswer.TryAgain(
              "the controllers are still storing other jobs; try again", false));
      return;
    }
    arriving.put(id.number(), bytes);
    Consumer<QueueAnswer> done =
        outcome -> {
          arriving.remove(id.number());
          answer.accept(outcome);
        };
    if (reserved.remove(id.number())) {
      create.accept(reply -> done.accept(new QueueAnswer.Replied(reply)));
      return;
    }
    keeper.answer(
        Query.forJob(Query.Verb.SHOW, Query.Requester.ANYONE, id).withCount(Query.NO_TASKS),
        found -> {
          // The number may have been reserved for another host meanwhile, which must then look too.
          reserved.remove(id.number());
          if (found.isUnknownJob() && id.number() <= highestNumber + MAX_LEAP) {
            highestNumber = Math.max(highestNumber, id.number());
            create.accept(reply -> done.accept(new QueueAnswer.Replied(reply)));
          } else {
            done.accept(
                found.failed() || found.job().jobId().equals(id)
                    ? new QueueAnswer.Replied(found)
                    : new QueueAnswer.NumberTaken());
          }
        });
  }
}
