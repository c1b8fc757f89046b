package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.daemon.core.Accounts;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.cli.Build;
import org.jobd.jsh.cli.Caller;
import org.jobd.jsh.cli.Commands;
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

  /** Read before a hello's length is known. It holds most, and 4,096 of them are affordable. */
  private static final int FIRST_READ_BYTES = 8 << 10;

  /** The memory of one argument, beyond its bytes. */
  private static final int WORD_BYTES = 80;

  /** Signals and the like have no window. No person or program means to send more in a second. */
  private static final int MAX_NOTICES = 2000;

  /** What a launcher stays connected for: a job or a build. */
  interface Activity {
    void fromLauncher(FromLauncher message);

    void callerGone();
  }

  private final LocalServer server;
  private final Connection connection;
  private final String user;
  private final Accounts.Role role;
  private final FrameReader frames = new FrameReader();
  private @Nullable Invocation invocation;
  private @Nullable Activity activity;
  private boolean over;
  private boolean admitted;
  private boolean waiting;
  private EventLoop.@Nullable Timer helloDeadline;
  private int notices;
  private long noticesSecond;

  Client(LocalServer server, Connection connection, String user, Accounts.Role role) {
    this.server = server;
    this.connection = connection;
    this.user = user;
    this.role = role;
  }

  void serve() {
    connection.listen(this);
    connection.readNow();
    expectHello();
  }

  void refuse(String reason) {
    connection.listen(this);
    fail(reason);
  }

  private void expectHello() {
    if (invocation == null && !waiting && !over) {
      helloDeadline = server.services.loop().after(HELLO_MILLIS, this::hangUp);
    }
  }

  /** A timer that is left would hold this client, and its memory, until it was due. */
  private void stopExpectingHello() {
    if (helloDeadline != null) {
      helloDeadline.cancel();
    }
  }

  @Override
  public int appetite() {
    return admitted || over ? Integer.MAX_VALUE : FIRST_READ_BYTES;
  }

  @Override
  public void received(ByteBuffer data) {
    try {
      for (byte[] frame; !over && (frame = frames.next(data)) != null; ) {
        handle(Decoder.decode(frame, FromLauncher::decode));
      }
      if (!admitted && !over && frames.announced() > FIRST_READ_BYTES) {
        admitted = true;
        waiting = !server.requests.admit(this, frames.announced(), this::proceed);
        if (waiting) {
          stopExpectingHello();
          connection.pause(true);
        }
      }
    } catch (MalformedFrameException e) {
      fail(String.valueOf(e.getMessage()));
    }
  }

  private void proceed() {
    waiting = false;
    connection.pause(false);
    expectHello();
  }

  private void hello(Invocation hello) {
    stopExpectingHello();
    invocation = hello;
    admitted = true;
    frames.limit(Limits.CHUNK_BYTES + 1);
    if (!server.requests.charge(
        this,
        (long) WORD_BYTES * Math.max(0, hello.argv().size() - FIRST_READ_BYTES / WORD_BYTES))) {
      fail(
          "jobd has no memory left for a command of "
              + hello.argv().size()
              + " words; run fewer such at once");
    } else if (hello.name().equals("jobd")) {
      control(hello.arguments());
    } else if (role.runsJobs() || hello.name().equals("jobctl")) {
      server.commands.run(hello, this);
    } else {
      Commands.help(hello.argv())
          .ifPresentOrElse(
              help -> {
                out(help);
                exit(0);
              },
              () ->
                  fail(
                      "a system jobd runs no jobs for root or system users, such as "
                          + user
                          + "; run this as an ordinary user"));
    }
  }

  private void countNotice() {
    long second = EventLoop.millis() / 1000;
    notices = second == noticesSecond ? notices + 1 : 1;
    noticesSecond = second;
    if (notices > MAX_NOTICES) {
      throw new MalformedFrameException("more than " + MAX_NOTICES + " signals came in a second");
    }
  }

  private void handle(FromLauncher message) {
    if (!(message instanceof FromLauncher.Input)) {
      countNotice();
    }
    if (message instanceof FromLauncher.Hello hello && invocation == null) {
      hello(hello.invocation());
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
    if (!role.controlsDaemon()) {
      fail("only root may stop a system daemon; use sudo");
    } else if (now || words.equals(Bytes.list("stop"))) {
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
    stopExpectingHello();
    server.requests.release(this);
    if (activity != null) {
      activity.callerGone();
    }
  }

  @Override
  public String user() {
    return user;
  }

  @Override
  public boolean controlsDaemon() {
    return role.controlsDaemon();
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
    RunningBuild build = server.buildOf(requireNonNull(invocation), user);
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
    connection.send(order, null);
  }

  /** The callback runs once the order is in the launcher's socket. */
  void order(ToLauncher order, Runnable written) {
    connection.send(order, written);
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
