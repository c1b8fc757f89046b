package org.jobd.daemon.local;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jobd.daemon.attached.JobDriver;
import org.jobd.daemon.attached.JobResources;
import org.jobd.daemon.attached.Surveyor;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.daemon.model.Accounts;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.Commands;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** One launcher's connection, from its hello message to the final order. */
final class LauncherSession implements Connection.ConnectionListener, Launcher {
  private static final long HELLO_TIMEOUT_MILLIS = 10_000;

  /** How long a launcher that was told to die may keep waiting for the reader of its output. */
  private static final long LAST_OUTPUT_MILLIS = 500;

  /** The read size until a hello's length is known. Most hellos fit, and 4,096 fit in memory. */
  private static final int FIRST_READ_BYTES = 8 << 10;

  /** The memory that one argument takes in addition to its bytes. */
  private static final int ARGUMENT_OVERHEAD_BYTES = 80;

  /** A command is copied once to adapt it to each host, and once more to encode it. */
  private static final int COPIES_PER_HOST = 2;

  /** Control messages such as signals have no flow control. No real caller sends this many. */
  private static final int MAX_CONTROL_MESSAGES_PER_SECOND = 2000;

  /** The state that all launcher sessions of a daemon share. */
  record ServerState(
      JobResources jobs,
      BiConsumer<Invocation, Caller> commands,
      RequestBudget requestBudget,
      MemoryBudget listingBudget,
      Lifecycle lifecycle) {}

  /** The user who runs a launcher. */
  record User(String name, long uid, Accounts.Role role) {}

  /** The memory for all listings that their launchers have yet to read. */
  static final long LISTING_BUDGET_BYTES = Runtime.getRuntime().maxMemory() / 8;

  private final ServerState server;
  private final List<Runnable> onClose = new ArrayList<>(2);
  private final Connection connection;
  private final User user;
  private final FrameReader frames = new FrameReader();
  private final Queue<Consumer<FromLauncher.Fetched>> pendingFetches = new ArrayDeque<>();
  private final Queue<Consumer<Bytes>> pendingRealPaths = new ArrayDeque<>();
  private @Nullable Consumer<ByteBuffer> pendingInput;
  private @Nullable Invocation invocation;
  private @Nullable Activity activity;
  private boolean ended;
  private boolean helloMemoryRequested;
  private boolean waitingForMemory;
  private EventLoop.@Nullable Timer helloDeadline;

  /** The bytes that this session has taken from the budget for listings. */
  private long listingBytes;

  /** Whether the launcher has been sent anything to write, and so may report a write error. */
  private boolean hasWritten;

  private int controlMessages;
  private long controlMessagesSecond;

  LauncherSession(ServerState server, Connection connection, User user) {
    this.server = server;
    this.connection = connection;
    this.user = user;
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

  private EventLoop loop() {
    return server.jobs.loop();
  }

  private void expectHello() {
    if (invocation == null && !waitingForMemory && !ended) {
      helloDeadline = loop().after(HELLO_TIMEOUT_MILLIS, this::hangUp);
    }
  }

  /** A pending timer would keep this session, and its memory, alive until it was due. */
  private void stopExpectingHello() {
    if (helloDeadline != null) {
      helloDeadline.cancel();
    }
  }

  @Override
  public int maxReadBytes() {
    return helloMemoryRequested || ended ? Integer.MAX_VALUE : FIRST_READ_BYTES;
  }

  @Override
  public void received(ByteBuffer data) {
    try {
      for (byte[] frame; !ended && (frame = frames.next(data)) != null; ) {
        handle(Decoder.decode(frame, FromLauncher::decode));
      }
      if (!helloMemoryRequested && !ended && frames.announcedBytes() > FIRST_READ_BYTES) {
        helloMemoryRequested = true;
        waitingForMemory =
            !server.requestBudget.admit(this, frames.announcedBytes(), this::resumeReading);
        if (waitingForMemory) {
          stopExpectingHello();
          connection.pause(true);
        }
      }
    } catch (MalformedFrameException e) {
      fail(String.valueOf(e.getMessage()));
    }
  }

  private void resumeReading() {
    waitingForMemory = false;
    connection.pause(false);
    expectHello();
  }

  private void handleHello(Invocation hello) {
    stopExpectingHello();
    invocation = hello;
    helloMemoryRequested = true;
    frames.limit(Limits.CHUNK_BYTES + 2);
    if (!server.requestBudget.charge(
        this,
        (long) ARGUMENT_OVERHEAD_BYTES
            * Math.max(0, hello.argv().size() - FIRST_READ_BYTES / ARGUMENT_OVERHEAD_BYTES))) {
      fail(
          "jobd has no memory left for a command of "
              + hello.argv().size()
              + " words; run fewer such at once");
    } else if (hello.name().equals("jobd")) {
      controlDaemon(hello.arguments());
    } else if (user.role().runsJobs() || Commands.isOpenToEveryUser(hello.name())) {
      server.commands.accept(hello, this);
    } else {
      Commands.help(hello.argv())
          .ifPresentOrElse(
              help -> {
                out(help);
                exit(0);
              },
              () -> fail(whyNoJobs()));
    }
  }

  private String whyNoJobs() {
    return "a system jobd runs no jobs for root or system users, such as "
        + user.name()
        + "; run this as an ordinary user";
  }

  private void countControlMessage() {
    long second = EventLoop.millis() / 1000;
    controlMessages = second == controlMessagesSecond ? controlMessages + 1 : 1;
    controlMessagesSecond = second;
    if (controlMessages > MAX_CONTROL_MESSAGES_PER_SECOND) {
      throw new MalformedFrameException(
          "more than " + MAX_CONTROL_MESSAGES_PER_SECOND + " signals came in a second");
    }
  }

  private void handle(FromLauncher message) {
    if (!(message instanceof FromLauncher.Input
        || message instanceof FromLauncher.Fetched
        || message instanceof FromLauncher.ViewAnswer)) {
      countControlMessage();
    }
    if (message instanceof FromLauncher.Hello hello && invocation == null) {
      handleHello(hello.invocation());
    } else if (invocation == null || message instanceof FromLauncher.Hello) {
      throw new MalformedFrameException("a connection must start with one hello");
    } else if (message instanceof FromLauncher.Fetched fetched) {
      if (pendingFetches.isEmpty()) {
        throw new MalformedFrameException("a file was sent unasked");
      }
      pendingFetches.remove().accept(fetched);
    } else if (message instanceof FromLauncher.Inspected found && !pendingRealPaths.isEmpty()) {
      pendingRealPaths.remove().accept(found.directory().path());
    } else if (message instanceof FromLauncher.Input input && pendingInput != null) {
      Consumer<ByteBuffer> reader = pendingInput;
      pendingInput = null;
      reader.accept(input.data());
    } else if (activity != null) {
      activity.fromLauncher(message);
    } else {
      dieIfInterrupted(message);
    }
  }

  /** Handles a request from the jobd command itself, which can only be to stop the daemon. */
  private void controlDaemon(List<Bytes> words) {
    boolean now = words.equals(Bytes.list("stop", "--now"));
    if (!user.role().controlsDaemon()) {
      fail("only root may stop a system daemon; use sudo");
    } else if (now || words.equals(Bytes.list("stop"))) {
      exit(0);
      server.lifecycle.stop(now);
    } else {
      fail("the launcher is not jobd; call it jsh or jobctl");
    }
  }

  @Override
  public void closed(String reason) {
    ended = true;
    onClose.forEach(Runnable::run);
    stopExpectingHello();
    server.requestBudget.release(this);
    server.listingBudget.giveBack(listingBytes);
    if (activity != null) {
      activity.callerGone();
    }
  }

  @Override
  public String user() {
    return user.name();
  }

  @Override
  public long uid() {
    return user.uid();
  }

  @Override
  public void whenGone(Runnable action) {
    onClose.add(action);
  }

  @Override
  public void readInput(Consumer<ByteBuffer> answer) {
    pendingInput = answer;
    order(new ToLauncher.Read(false));
  }

  @Override
  public boolean mayControlDaemon() {
    return user.role().controlsDaemon();
  }

  @Override
  public void checkMayRunJobs() {
    if (!user.role().runsJobs()) {
      throw new UsageException(whyNoJobs());
    }
  }

  @Override
  public Invocation invocation() {
    return requireNonNull(invocation);
  }

  @Override
  public boolean reserveMemory(long bytes) {
    return server.requestBudget.charge(this, bytes);
  }

  @Override
  public boolean isGone() {
    return ended;
  }

  @Override
  public void fetch(Bytes path, long offset, int maxBytes, Consumer<FromLauncher.Fetched> answer) {
    pendingFetches.add(answer);
    order(new ToLauncher.Fetch(path, offset, maxBytes));
  }

  @Override
  public void realPath(Bytes path, Consumer<Bytes> answer) {
    pendingRealPaths.add(answer);
    order(new ToLauncher.Inspect(path));
  }

  @Override
  public void surveyHosts(Bytes compiler, Consumer<Map<String, HostSurvey>> answer) {
    Surveyor surveyor = new Surveyor(server.jobs, this, answer);
    activity = surveyor;
    surveyor.begin(compiler);
  }

  @Override
  public void recordInPlace(String why) {
    server.jobs.builds().of(this).ifPresent(build -> build.recordInPlace(why));
  }

  @Override
  public void write(int fd, ByteBuffer data) {
    long bytes = Math.min(data.remaining(), LISTING_BUDGET_BYTES);
    if (bytes <= Limits.CHUNK_BYTES || ended) {
      write(fd, data, null);
    } else if (server.listingBudget.tryTake(bytes)) {
      listingBytes += bytes;
      write(fd, data, null);
    } else {
      printError(
          "jobctl",
          "jobd has no memory left for this listing, because others are not being read; end those, or ask for less");
      exit(1);
    }
  }

  @Override
  public void write(int fd, ByteBuffer data, @Nullable Runnable written) {
    hasWritten = true;
    for (int start = data.position(), end; start < data.limit(); start = end) {
      end = Math.min(data.limit(), start + Limits.CHUNK_BYTES);
      connection.send(
          new ToLauncher.Write(fd, data.slice(start, end - start)),
          end == data.limit() ? written : null);
    }
  }

  @Override
  public void setResume(ToLauncher.Resume resume) {
    hasWritten |= resume.output().data().hasRemaining();
    order(resume);
  }

  @Override
  public void after(long millis, Runnable action) {
    loop()
        .after(
            millis,
            () -> {
              if (!ended) {
                action.run();
              }
            });
  }

  @Override
  public void revalidate(List<Bytes> paths) {
    if (user.role().runsJobs()) {
      order(new ToLauncher.Revalidate(paths));
    }
  }

  @Override
  public void exit(int status) {
    end(new ToLauncher.Exit(status));
  }

  @Override
  public void exec(ToLauncher.Exec program) {

    end(program);
  }

  @Override
  public void execInTurn(Program program) {
    Optional<Activity> inTurn =
        server.jobs.builds().of(this).flatMap(build -> build.runInTurn(this, program));
    if (inTurn.isPresent()) {
      activity = inTurn.get();
    } else {
      exec(new ToLauncher.Exec(program, Bytes.EMPTY, false));
    }
  }

  @Override
  public void build(Build build) {
    activity = server.jobs.builds().start(this, build);
  }

  @Override
  public void run(Request request) {
    if (!refuseIfStopping()) {
      begin(JobDriver.forOneHost(server.jobs, this, request));
    }
  }

  private void begin(JobDriver job) {
    activity = job;
    job.begin();
  }

  @Override
  public void runTasks(Request request, TaskSet tasks) {
    String refusal =
        tasks.origin() == TaskSet.Origin.JSH_ALL
            ? server.jobs.node().placement().whyNever(request.constraints())
            : null;
    if (refusal != null) {
      fail(refusal);
    } else if (!reserveMemory(
        Math.max(0, (long) request.launch().program().sizeBytes() - FIRST_READ_BYTES)
            * COPIES_PER_HOST
            * tasks.tasks().size())) {
      fail(
          "jobd has no memory left to send so large a command and environment to so many hosts; pass less, or name fewer with -H");
    } else if (!refuseIfStopping()) {
      if (tasks.origin() == TaskSet.Origin.SRUN) {
        order(new ToLauncher.CatchUserSignals());
      }
      begin(JobDriver.forTasks(server.jobs, this, request, tasks));
    }
  }

  @Override
  public void warnOnce(String message) {
    if (server.jobs.builds().isWarningDue(this, message, 0)) {
      printError("jsh", "warning: " + message);
    }
  }

  /** Keys are not read for a user who may not run jobs: that launcher obeys no terminal orders. */
  @Override
  public void display(Painter painter) {
    activity =
        new LiveScreen(
            loop(),
            this,
            painter,
            user.role().runsJobs() && invocation().stdio().stdin() == Invocation.FileKind.TERMINAL);
  }

  private boolean refuseIfStopping() {
    if (server.jobs.node().admission().isClosed()) {
      fail(Cluster.STOPPING);
    }
    return ended;
  }

  @Override
  public void endJob(ToLauncher last, boolean interrupted) {
    if (last instanceof ToLauncher.Exec inPlace) {
      execInTurn(inPlace.program());
    } else if ((last instanceof ToLauncher.Exit && (interrupted || hasWritten))
        || (hasWritten && last.equals(new ToLauncher.Die(Signals.PIPE)))) {
      // Stay connected: hanging up would make an interrupted launcher drop its output, and a
      // launcher with something to write may still report a write error.
      order(last);
    } else {
      end(last);
      if (interrupted) {
        loop().after(LAST_OUTPUT_MILLIS, this::hangUp);
      }
    }
  }

  /** Reports a failure of jsh itself, as opposed to the job, and ends the launcher. */
  void fail(String reason) {
    printError("jsh", reason);
    exit(FAILURE);
  }

  @Override
  public void order(ToLauncher order) {
    hasWritten |= order instanceof ToLauncher.OpenTemporary;
    connection.send(order, null);
  }

  @Override
  public void end(ToLauncher order) {
    order(order);
    hangUpWhenSent();
  }

  @Override
  public void hangUpWhenSent() {
    ended = true;
    connection.closeWhenFlushed();
  }

  @Override
  public void hangUp() {
    connection.close("hung up");
  }
}
