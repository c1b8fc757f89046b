package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/** Sends requests to other hosts, with a timeout. Each callback runs once, and later. */
public final class PeerRpc {
  private static final long TIMEOUT_MILLIS = 2500;

  /** A large job is given the time that it takes at 4 Mbit/s. */
  private static final long BYTES_PER_MILLISECOND = 500;

  private final EventLoop loop;
  private final Links links;

  public PeerRpc(EventLoop loop, Links links) {
    this.loop = loop;
    this.links = links;
  }

  public void ask(String host, Query query, Consumer<Reply> answer) {
    callForReply(host, id -> new SubmitterFrame.QueryRequest(id, query), answer);
  }

  public void drain(String host, boolean on, Consumer<Reply> answer) {
    callForReply(host, id -> new SubmitterFrame.Drain(id, on), answer);
  }

  public void callQueue(
      String leader, QueueCall call, long sizeBytes, Consumer<QueueAnswer> answer) {
    call(
        leader,
        id -> new SubmitterFrame.QueueRequest(id, call),
        TIMEOUT_MILLIS + sizeBytes / BYTES_PER_MILLISECOND,
        ExecutorFrame.QueueReply.class,
        frame ->
            answer.accept(
                frame
                    .map(ExecutorFrame.QueueReply::answer)
                    .orElse(
                        new QueueAnswer.TryAgain("the controller " + whySilent(leader), true))));
  }

  void orderToken(String host, ToJob.ProbeDirectory order, Consumer<FromJob> answer) {
    call(
        host,
        id -> new SubmitterFrame.TokenOrder(id, order),
        TIMEOUT_MILLIS,
        ExecutorFrame.TokenAnswer.class,
        frame ->
            answer.accept(
                frame
                    .map(ExecutorFrame.TokenAnswer::result)
                    .orElse(new FromJob.NotStarted(FromJob.StartFailure.LEASE, whySilent(host)))));
  }

  private void callForReply(
      String host, LongFunction<SubmitterFrame> frameForId, Consumer<Reply> answer) {
    if (!links.trust().lists(host)) {
      List<String> listed =
          links.node().membership().statuses().stream().map(HostStatus::name).toList();
      loop.soon(
          () ->
              answer.accept(
                  Reply.refusal(
                      "unknown host "
                          + Text.quote(host)
                          + "; jobd.hosts lists "
                          + Text.abbreviateList(listed))));
      return;
    }
    call(
        host,
        frameForId,
        TIMEOUT_MILLIS,
        ExecutorFrame.QueryReply.class,
        frame ->
            answer.accept(
                frame
                    .map(ExecutorFrame.QueryReply::reply)
                    .orElse(Reply.temporaryFailure(whySilent(host)))));
  }

  private static String whySilent(String host) {
    return host + " does not answer; see `jobctl hosts`";
  }

  /** The callback gets nothing if no answer of the right kind comes in time. */
  private <T extends ExecutorFrame.Answer> void call(
      String host,
      LongFunction<SubmitterFrame> frameForId,
      long timeoutMillis,
      Class<T> kind,
      Consumer<Optional<T>> answer) {
    PendingCall pending = new PendingCall();
    Runnable cancel =
        links.request(
            host,
            frameForId,
            frame -> {
              requireNonNull(pending.deadline).cancel();
              answer.accept(Optional.of(frame).filter(kind::isInstance).map(kind::cast));
            });
    pending.deadline =
        loop.after(
            timeoutMillis,
            () -> {
              cancel.run();
              answer.accept(Optional.empty());
            });
  }

  private static final class PendingCall {
    EventLoop.@Nullable Timer deadline;
  }
}
