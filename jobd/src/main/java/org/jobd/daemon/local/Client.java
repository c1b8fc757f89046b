package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.daemon.io.Connection;
import org.jobd.jsh.cli.Build;
import org.jobd.jsh.cli.Caller;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Signals;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** One launcher's connection, from its hello to the order that ends it. */
final class Client implements Connection.Listener, Caller {
  private static final long HELLO_MILLIS = 10_000;

  /** What a launcher stays connected for: a job or a build. */
  interface Activity {
    void fromLauncher(FromLauncher message);

    void callerGone();
  }

  private final LocalServer server;
  private final Connection connection;
  private final String user;
  private final FrameReader frames = new FrameReader();
  private @Nullable Invocation invocation;
  private @Nullable Activity activity;
  private boolean over;

  Client(LocalServer server, Connection connection, String user) {
    this.server = server;
    this.connection = connection;
    this.user = user;
  }

  void serve() {
    connection.listen(this);
    connection.readNow();
    if (invocation == null) {
      server.services.loop().after(HELLO_MILLIS, this::requireHello);
    }
  }

  void refuse(String reason) {
    connection.listen(this);
    fail(reason);
  }

  private void requireHello() {
    if (invocation == null) {
      connection.close("no hello");
    }
  }

  @Override
  public void received(ByteBuffer data) {
    try {
      for (byte[] frame; !over && (frame = frames.next(data)) != null; ) {
        handle(Decoder.decode(frame, FromLauncher::decode));
      }
    } catch (MalformedFrameException e) {
      fail(String.valueOf(e.getMessage()));
    }
  }

  private void handle(FromLauncher message) {
    if (message instanceof FromLauncher.Hello hello && invocation == null) {
      invocation = hello.invocation();
      if (invocation.name().equals("jobd")) {
        control(invocation.arguments());
      } else {
        server.commands.run(invocation, this);
      }
    } else if (invocation == null || message instanceof FromLauncher.Hello) {
      throw new MalformedFrameException("a connection must start with one hello");
    } else if (activity != null) {
      activity.fromLauncher(message);
    } else if (message instanceof FromLauncher.Signal signal && Signals.isEnding(signal.number())) {
      end(new ToLauncher.Die(signal.number()));
    }
  }

  /** The jobd command's own requests. */
  private void control(List<Bytes> words) {
    boolean now = words.equals(Bytes.list("stop", "--now"));
    if (now || words.equals(Bytes.list("stop"))) {
      exit(0);
      server.services.lifecycle().stop(now);
    } else {
      fail("the launcher is not jobd; call it jsh or jobctl");
    }
  }

  @Override
  public void closed(String reason) {
    over = true;
    server.left();
    if (activity != null) {
      activity.callerGone();
    }
  }

  @Override
  public String user() {
    return user;
  }

  @Override
  public void out(String text) {
    print(1, text);
  }

  @Override
  public void err(String text) {
    print(2, text);
  }

  void print(int fd, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    for (int start = 0; start < bytes.length; start += Limits.CHUNK_BYTES) {
      order(
          new ToLauncher.Write(
              fd,
              ByteBuffer.wrap(bytes, start, Math.min(Limits.CHUNK_BYTES, bytes.length - start))));
    }
  }

  @Override
  public void exit(int status) {
    end(new ToLauncher.Exit(status));
  }

  @Override
  public void exec(ToLauncher.Exec program) {
    RunningBuild build = server.buildOf(requireNonNull(invocation));
    if (build != null) {
      build.ranInPlace();
    }
    end(program);
  }

  @Override
  public void build(Build build) {
    RunningBuild running = new RunningBuild(server, this, build);
    activity = running;
    running.start();
  }

  @Override
  public void run(Request request) {
    if (server.services.lifecycle().stopping()) {
      fail("jobd is stopping and takes no new jobs; start it again with `jobd start`");
      return;
    }
    AttachedJob job = new AttachedJob(server, this, requireNonNull(invocation), request);
    activity = job;
    job.submit();
  }

  /** Says that jsh itself has failed. */
  void fail(String reason) {
    complain("jsh", reason);
    exit(FAILURE);
  }

  void order(ToLauncher order) {
    connection.write(order.toFrame());
  }

  /** The callback runs once the order is in the launcher's socket. */
  void order(ToLauncher order, Runnable written) {
    connection.write(order.toFrame(), written);
  }

  /** Gives the last order. */
  void end(ToLauncher order) {
    order(order);
    finish();
  }

  /** Hangs up once the launcher has been sent all its orders. */
  void finish() {
    over = true;
    connection.finish();
  }

  void hangUp() {
    connection.close("hung up");
  }
}
