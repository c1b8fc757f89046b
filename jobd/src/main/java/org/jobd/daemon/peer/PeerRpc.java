package org.jobd.daemon.peer;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.status.Reply;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** Sends jobctl's queries and drain requests to other hosts, with a timeout. */
public final class PeerRpc {
  private static final long PATIENCE_MILLIS = 2500;

  private final EventLoop loop;
  private final Links links;

  public PeerRpc(EventLoop loop, Links links) {
    this.loop = loop;
    this.links = links;
  }

  public void ask(String host, Query query, Consumer<Reply> answer) {
    put(host, id -> new SubmitterFrame.Ask(id, query), answer);
  }

  public void drain(String host, boolean on, Consumer<Reply> answer) {
    put(host, id -> new SubmitterFrame.Drain(id, on), answer);
  }

  private void put(String host, LongFunction<SubmitterFrame> question, Consumer<Reply> answer) {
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
    Question asked = new Question(answer);
    Runnable withdraw = links.ask(host, question, asked::answer);
    asked.deadline =
        loop.after(
            PATIENCE_MILLIS,
            () -> {
              withdraw.run();
              asked.answer(Reply.temporaryFailure(host + " does not answer; see `jobctl hosts`"));
            });
  }

  private static final class Question {
    private final Consumer<Reply> asker;
    private EventLoop.@Nullable Timer deadline;

    Question(Consumer<Reply> asker) {
      this.asker = asker;
    }

    void answer(Reply reply) {
      requireNonNull(deadline).cancel();
      asker.accept(reply);
    }
  }
}
