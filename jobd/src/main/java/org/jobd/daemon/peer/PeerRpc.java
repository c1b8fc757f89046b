package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** Sends jobctl's queries and drain requests to other hosts, with a timeout. */
public final class PeerRpc {
  private static final long TIMEOUT_MILLIS = 2500;

  private final EventLoop loop;
  private final Links links;

  public PeerRpc(EventLoop loop, Links links) {
    this.loop = loop;
    this.links = links;
  }

  public void ask(String host, Query query, Consumer<Reply> answer) {
    call(host, id -> new SubmitterFrame.QueryRequest(id, query), answer);
  }

  public void drain(String host, boolean on, Consumer<Reply> answer) {
    call(host, id -> new SubmitterFrame.Drain(id, on), answer);
  }

  private void call(String host, LongFunction<SubmitterFrame> frameForId, Consumer<Reply> answer) {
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
    PendingCall pending = new PendingCall(answer);
    Runnable cancel = links.request(host, frameForId, pending::answer);
    pending.deadline =
        loop.after(
            TIMEOUT_MILLIS,
            () -> {
              cancel.run();
              pending.answer(Reply.temporaryFailure(host + " does not answer; see `jobctl hosts`"));
            });
  }

  private static final class PendingCall {
    private final Consumer<Reply> callback;
    private EventLoop.@Nullable Timer deadline;

    PendingCall(Consumer<Reply> callback) {
      this.callback = callback;
    }

    void answer(Reply reply) {
      requireNonNull(deadline).cancel();
      callback.accept(reply);
    }
  }
}
