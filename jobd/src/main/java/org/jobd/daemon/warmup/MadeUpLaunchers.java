package org.jobd.daemon.warmup;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Invocation.FileKind;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.ToLauncher;

/**
 * Stands in for the launchers of a parallel make. The calls vary as real ones do, since the JVM
 * throws compiled code away when it meets a case that it has not seen.
 */
final class MadeUpLaunchers {
  static final Directory DIRECTORY =
      new Directory(Bytes.of("/home/user/project"), new Directory.Identity(1, 1, 1));

  private static final int AT_ONCE = 8;

  private static final List<List<Bytes>> CALLS =
      List.of(
          Bytes.list(
              "jsh", "-t", "gcc", "-H", MadeUpCluster.EXECUTOR, "-c", "./generate a.in >a.out"),
          Bytes.list("/usr/bin/jsh", "-H", MadeUpCluster.EXECUTOR, "-t", "gcc", "-c", "true;"),
          Bytes.list("jsh", "-c", "sort -u data/words"),
          Bytes.list("jsh-recipe", "/bin/sh", "-c", "cd lib && awk -f x.awk 'a b' | tr a b"));

  private static final Environment ENVIRONMENT =
      Environment.EMPTY
          .with("PATH", "/usr/local/bin:/usr/bin:/bin")
          .with("HOME", "/home/user")
          .with("MAKELEVEL", "1")
          .with("MFLAGS", "-s -j8 --jobserver-auth=3,4")
          .with("MAKEFLAGS", "s -j8 --jobserver-auth=3,4");

  private final EventLoop loop;
  private final UnixDomainSocketAddress socket;
  private int started;
  private int running;
  private int succeeded;

  MadeUpLaunchers(EventLoop loop, Path socket) {
    this.loop = loop;
    this.socket = UnixDomainSocketAddress.of(socket);
  }

  void run(int count, Runnable done) {
    int last = started + count;
    for (int i = 0; i < AT_ONCE; i++) {
      startNext(last, done);
    }
  }

  int succeeded() {
    return succeeded;
  }

  private void startNext(int last, Runnable done) {
    if (started < last) {
      running++;
      try {
        MadeUpProcess.start(
            loop,
            SocketChannel.open(socket),
            new FromLauncher.Hello(invocation(started++)),
            this::answer,
            () -> {
              running--;
              startNext(last, done);
            });
      } catch (IOException socketDeleted) {
        loop.stop();
      }
    } else if (running == 0) {
      done.run();
    }
  }

  private static Invocation invocation(int number) {
    FileKind input = number % 3 == 0 ? FileKind.PIPE : FileKind.DEV_NULL;
    FileKind output = number % 5 == 0 ? FileKind.DEV_NULL : FileKind.PIPE;
    return new Invocation(
        CALLS.get(number % CALLS.size()),
        number % 7 == 0 ? Environment.EMPTY : ENVIRONMENT,
        DIRECTORY,
        0,
        0,
        new Invocation.Stdio(
            input, output, FileKind.PIPE, number % 11 == 0, false, TerminalSize.NONE),
        Bytes.of(number % 7 == 0 ? "sh" : "make"),
        Map.of());
  }

  private List<Message> answer(byte[] frame) {
    ToLauncher order = Decoder.decode(frame, ToLauncher::decode);
    succeeded += order.equals(new ToLauncher.Exit(0)) ? 1 : 0;
    if (order instanceof ToLauncher.Fetch) {
      return List.of(
          new FromLauncher.Fetched(
              FromLauncher.Fetched.Kind.MISSING,
              false,
              false,
              0,
              Optional.empty(),
              ByteBuffer.allocate(0)));
    } else if (order instanceof ToLauncher.Read) {
      return List.of(new FromLauncher.Input(ByteBuffer.allocate(0)));
    } else if (order instanceof ToLauncher.Inspect) {
      return List.of(new FromLauncher.Inspected(DIRECTORY));
    }
    return order instanceof ToLauncher.PlaceToken || order instanceof ToLauncher.RemoveToken
        ? List.of(new FromLauncher.TokenDone(Optional.empty()))
        : List.of();
  }
}
