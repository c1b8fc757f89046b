package org.jobd.daemon.service.controller;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.cluster.QueueRoute;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.peer.PeerRpc;
import org.jobd.daemon.peer.QueueAnswer;
import org.jobd.daemon.peer.QueueCall;
import org.jobd.daemon.store.JobNumbers;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;

/**
 * Calls the leader of the controllers, and carries each call through a fail-over.
 *
 * <p>A new job first gets a number that neither the queue nor this host has used. So its id has the
 * usual form, and a leader that is sent the job a second time can tell.
 */
public final class QueueClient {
  /** Long enough for a frozen leader to be noticed and replaced. */
  private static final long QUERY_PATIENCE_MILLIS = 7000;

  private static final long SUBMIT_PATIENCE_MILLIS = 15_000;
  private static final long PAUSE_MILLIS = 50;

  /** Leaves room in a frame for the fields around a job. */
  private static final int MAX_CALL_BYTES = Limits.MAX_FRAME_BYTES - 1024;

  private final EventLoop loop;
  private final Node node;
  private final PeerRpc rpc;
  private final JobNumbers numbers;

  public QueueClient(EventLoop loop, Node node, PeerRpc rpc, JobNumbers numbers) {
    this.loop = loop;
    this.node = node;
    this.rpc = rpc;
    this.numbers = numbers;
  }

  /**
   * Asks one of the {@link Controllers#queues}. The answer is empty if it does not have the job.
   */
  public void ask(OptionalLong queue, Query query, Consumer<Optional<Reply>> answer) {
    Supplier<QueueRoute> route = () -> node.controllers().route(queue);
    if (query.verb() == Query.Verb.RETRY) {
      create(route, (number, send) -> send.accept(new QueueCall.Retry(number, query)), answer);
      return;
    }
    new Call(
            route,
            new QueueCall.Ask(query),
            0,
            EventLoop.millis() + QUERY_PATIENCE_MILLIS,
            outcome -> answer.accept(toReply(outcome)))
        .send();
  }

  private static Optional<Reply> toReply(QueueAnswer answer) {
    return answer instanceof QueueAnswer.Replied replied
        ? Optional.of(replied.reply())
        : answer instanceof QueueAnswer.TryAgain failure
            ? Optional.of(Reply.temporaryFailure(failure.reason()))
            : Optional.empty();
  }

  /** Answers with the new job once a majority has it on disk. */
  public void submit(Submission submission, Consumer<Reply> answer) {
    create(
        node.controllers()::routeForNewJob,
        (number, send) ->
            node.batch()
                .findOrigin(
                    submission.spec().constraints(),
                    origin ->
                        loop.soon(
                            () ->
                                send.accept(
                                    new QueueCall.Submit(number, from(origin, submission))))),
        reply ->
            answer.accept(reply.orElse(Reply.refusal("the controllers gave no job; try again"))));
  }

  private static Submission from(JobOrigin origin, Submission submission) {
    return new Submission(
        submission
            .spec()
            .withConstraints(
                constraints -> constraints.submittedBy(constraints.user(), Optional.of(origin))),
        submission.controls(),
        submission.batchCommand());
  }

  /** Builds the call that makes a job with a number. */
  private interface CallMaker {
    void make(long number, Consumer<QueueCall> send);
  }

  private void create(
      Supplier<QueueRoute> route, CallMaker maker, Consumer<Optional<Reply>> answer) {
    long proposed = numbers.next();
    new Call(
            route,
            new QueueCall.Reserve(proposed),
            0,
            EventLoop.millis() + SUBMIT_PATIENCE_MILLIS,
            outcome -> {
              if (!(outcome instanceof QueueAnswer.Reserved reserved)) {
                answer.accept(toReply(outcome));
              } else if (reserved.number() == proposed || numbers.take(reserved.number())) {
                maker.make(
                    reserved.number(),
                    call ->
                        send(
                            route,
                            new JobId(reserved.number(), node.name()),
                            call,
                            answer,
                            () -> create(route, maker, answer)));
              } else {
                create(route, maker, answer);
              }
            })
        .send();
  }

  private void send(
      Supplier<QueueRoute> route,
      JobId id,
      QueueCall call,
      Consumer<Optional<Reply>> answer,
      Runnable startOver) {
    byte[] encoded = Message.toBytes(call);
    Optional<String> refusal = whyUnsendable(encoded);
    if (refusal.isPresent()) {
      answer.accept(Optional.of(Reply.refusal(refusal.get())));
      return;
    }
    new Call(
            route,
            call,
            encoded.length,
            EventLoop.millis() + SUBMIT_PATIENCE_MILLIS,
            outcome -> {
              if (outcome instanceof QueueAnswer.NumberTaken) {
                startOver.run();
              } else if (outcome instanceof QueueAnswer.TryAgain failure
                  && failure.mayHaveActed()) {
                answer.accept(
                    Optional.of(
                        Reply.refusal(
                            "the job may or may not have been kept, so see `jobctl show "
                                + id
                                + "` before you submit it again: "
                                + failure.reason())));
              } else {
                answer.accept(toReply(outcome));
              }
            })
        .send();
  }

  /**
   * A frame that the leader could not read would close the link, and end this host's jobs there.
   */
  private static Optional<String> whyUnsendable(byte[] call) {
    if (call.length > MAX_CALL_BYTES) {
      return Optional.of(
          "the script, list, arguments and environment are together over the controllers' limit of 9 MiB; pass some in a file");
    }
    try {
      Decoder.decode(call, QueueCall::decode);
      return Optional.empty();
    } catch (MalformedFrameException e) {
      return Optional.of(
          "the job is too large for the controllers (" + e.getMessage() + "); shorten its options");
    }
  }

  /**
   * One call, which is made again until it is answered. If it is given up, the outcome is TryAgain.
   */
  private final class Call {
    private final Supplier<QueueRoute> route;
    private final QueueCall call;
    private final long sizeBytes;
    private final long deadlineMillis;
    private final Consumer<QueueAnswer> outcome;
    private boolean mayHaveActed;

    Call(
        Supplier<QueueRoute> route,
        QueueCall call,
        long sizeBytes,
        long deadlineMillis,
        Consumer<QueueAnswer> outcome) {
      this.route = route;
      this.call = call;
      this.sizeBytes = sizeBytes;
      this.deadlineMillis = deadlineMillis;
      this.outcome = outcome;
    }

    void send() {
      QueueRoute way = route.get();
      if (way instanceof QueueRoute.Leader leader) {
        rpc.callQueue(leader.host(), call, sizeBytes, this::answered);
      } else if (way instanceof QueueRoute.Electing electing) {
        tryAgain(electing.reason());
      } else if (mayHaveActed && makesJob()) {
        // The controllers may be back in time to say whether they have the job.
        tryAgain(((QueueRoute.Unavailable) way).reason());
      } else {
        giveUp(((QueueRoute.Unavailable) way).reason());
      }
    }

    private void answered(QueueAnswer answer) {
      if (answer instanceof QueueAnswer.TryAgain failure) {
        mayHaveActed |= failure.mayHaveActed();
        tryAgain(failure.reason());
      } else if (makesJob()
          && answer instanceof QueueAnswer.Replied replied
          && replied.reply().isUnanswered()) {
        mayHaveActed = true;
        tryAgain(replied.reply().error().orElseThrow());
      } else {
        outcome.accept(answer);
      }
    }

    private boolean makesJob() {
      return call instanceof QueueCall.Submit || call instanceof QueueCall.Retry;
    }

    private void tryAgain(String reason) {
      boolean wouldActTwice =
          mayHaveActed
              && call instanceof QueueCall.Ask ask
              && (ask.query().verb() == Query.Verb.SIGNAL
                  || ask.query().verb() == Query.Verb.REQUEUE);
      if (wouldActTwice || EventLoop.millis() >= deadlineMillis) {
        giveUp(reason);
      } else {
        loop.after(PAUSE_MILLIS, this::send);
      }
    }

    private void giveUp(String reason) {
      loop.soon(() -> outcome.accept(new QueueAnswer.TryAgain(reason, mayHaveActed)));
    }
  }
}
