package org.jobd.daemon.peer;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.Accounts;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jspecify.annotations.Nullable;

/** A link that this daemon dialled, on which it submits tickets and jobs to one executing host. */
final class OutboundLink implements Wire.FrameListener {
  private static final int MAX_UNANSWERED = 4096;

  private final Links links;
  private final KnownHost host;
  private final Map<Long, Consumer<FromJob>> jobs = new HashMap<>();
  private final Map<Long, Consumer<ExecutorFrame.Answer>> awaitingReply = new HashMap<>();
  private long lastRequestId;

  /** Requests that wait for the link to open. */
  private final Map<Long, SubmitterFrame> unsentRequests = new LinkedHashMap<>();

  private @Nullable Runnable cancelDial;
  private @Nullable Multiplexer multiplexer;

  /**
   * What the host has last said of itself as a controller. A change of jobd.conf may make it count.
   */
  private Optional<ToSubmitter.ReplicaReport> lastReport = Optional.empty();

  private boolean helloReceived;
  private boolean peerIsSystem;
  private boolean closed;

  OutboundLink(Links links, KnownHost host) {
    this.links = links;
    this.host = host;
  }

  void dial(Transport transport) {
    cancelDial = transport.dial(host, this::opened, this::closed);
  }

  void opened(Wire opened) {
    multiplexer = links.multiplex(opened, this);
    send(links.hello());
    unsentRequests.values().forEach(this::sendRequest);
    unsentRequests.clear();
    // From here on the core times the host's silence, so a hello that never comes is noticed.
    links.node().membership().linkOpened(host.name());
  }

  /** Closes the link at the core's request, and so without notifying the core. */
  void hangUp() {
    closed = true;
    if (multiplexer != null) {
      multiplexer.close("hung up");
    } else if (cancelDial != null) {
      cancelDial.run();
    }
  }

  void send(SubmitterFrame message) {
    if (multiplexer != null && !closed) {
      multiplexer.send(message);
    }
  }

  /**
   * Sends a message after all earlier ones of its job or run, and calls back once it has left the
   * queue.
   */
  void send(Object stream, SubmitterFrame message, Runnable sent) {
    if (multiplexer != null && !closed) {
      multiplexer.send(stream, message, sent);
    } else {
      sent.run();
    }
  }

  boolean mayRunCommandsAs(String user) {
    return helloReceived
        && links.accounts().choose(host, peerIsSystem, user).equals(new Accounts.Account(user));
  }

  JobPort start(long ticket, ToJob start, Consumer<FromJob> listener) {
    jobs.put(ticket, listener);
    send(ticket, new SubmitterFrame.ForJob(ticket, start), () -> {});
    return message -> {
      if (jobs.containsKey(ticket)) {
        send(ticket, new SubmitterFrame.ForJob(ticket, message), () -> {});
      }
    };
  }

  /** Sends a request, and returns an action that cancels it. The reply may never come. */
  Runnable request(LongFunction<SubmitterFrame> frameForId, Consumer<ExecutorFrame.Answer> answer) {
    long id = ++lastRequestId;
    if (awaitingReply.size() < MAX_UNANSWERED) {
      awaitingReply.put(id, answer);
      if (multiplexer == null) {
        unsentRequests.put(id, frameForId.apply(id));
      } else {
        sendRequest(frameForId.apply(id));
      }
    }
    return () -> {
      awaitingReply.remove(id);
      unsentRequests.remove(id);
    };
  }

  /** A request may hold a whole job, so it has a stream of its own and delays no other frame. */
  private void sendRequest(SubmitterFrame request) {
    send(new Object(), request, () -> {});
  }

  @Override
  public void frame(byte[] content) {
    if (closed) {
      return;
    }
    ExecutorFrame frame = Decoder.decode(content, ExecutorFrame::decode);
    boolean isHello = frame instanceof LinkHello;
    if (isHello ? helloReceived : !helloReceived) {
      throw new MalformedFrameException("a link must start with one hello");
    }
    if (frame instanceof ExecutorFrame.ForSubmitterCore forCore) {
      if (forCore.message() instanceof ToSubmitter.ReplicaReport report) {
        lastReport = Optional.of(report);
        passOnReport();
      } else {
        links.node().fromExecutor(host.name(), forCore.message());
      }
    } else if (frame instanceof ExecutorFrame.JobEvent event) {
      links.node().membership().heard(host.name());
      Consumer<FromJob> listener =
          event.message().isLast() ? jobs.remove(event.ticket()) : jobs.get(event.ticket());
      if (listener != null) {
        listener.accept(event.message());
      }
    } else if (frame instanceof LinkHello hello) {
      checkHello(hello.name());
      peerIsSystem = hello.system();
    } else if (frame instanceof ExecutorFrame.Answer answer) {
      Optional.ofNullable(awaitingReply.remove(answer.id()))
          .ifPresent(waiter -> waiter.accept(answer));
    }
  }

  void passOnReport() {
    if (lastReport.isPresent() && links.mayBeController(host, peerIsSystem)) {
      links.node().fromExecutor(host.name(), lastReport.get());
    }
  }

  private void checkHello(String announced) {
    Trust trust = links.trust();
    if (!host.name().equals(trust.self())
        && !trust.identify(announced, host.key()).equals(Optional.of(host))) {
      throw new MalformedFrameException(
          "the host at this address calls itself " + announced + "; list it under that name");
    }
    helloReceived = true;
    links.outboundOpened(host.name());
  }

  @Override
  public void drained() {
    // Nothing to resume: this end never pauses, since each job's window bounds its stdin.
  }

  @Override
  public void closed(String reason) {
    if (!closed) {
      closed = true;
      links.outboundClosed(host.name(), reason);
    }
  }
}
