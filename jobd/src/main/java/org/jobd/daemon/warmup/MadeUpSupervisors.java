package org.jobd.daemon.warmup;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.ToJob;

/** Stands in for jobd-spawn and its supervisors. Every job succeeds at once. */
final class MadeUpSupervisors {
  /** More than the made-up hosts have slots, with their spares. */
  private static final int COUNT = 20;

  private static final Result SUCCESS = new Result(Result.Ending.EXITED, 0, 0, 1, 1000, 1 << 20);

  private MadeUpSupervisors() {}

  /** Returns a socket at which jobd-spawn's own connection and all supervisors are waiting. */
  static ServerSocketChannel connect(EventLoop loop, Path path) throws IOException {
    UnixDomainSocketAddress address = UnixDomainSocketAddress.of(path);
    Files.deleteIfExists(path);
    ServerSocketChannel server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address, 2 * COUNT);
    new Connection(loop, SocketChannel.open(address)); // the requests for more are never read
    for (int i = 0; i < COUNT; i++) {
      MadeUpProcess.start(
          loop,
          SocketChannel.open(address),
          new FromJob.Ready(),
          MadeUpSupervisors::answer,
          () -> {});
    }
    Files.delete(path);
    return server;
  }

  private static List<Message> answer(byte[] frame) {
    ToJob message = Decoder.decode(frame, ToJob::decode);
    if (message instanceof ToJob.ProbeDirectory) {
      return List.of(
          new FromJob.Probed(MadeUpLaunchers.DIRECTORY.identity(), true, Optional.empty()),
          new FromJob.Ready());
    }
    return message instanceof ToJob.Start
        ? List.of(new FromJob.Ended(SUCCESS), new FromJob.Ready())
        : List.of();
  }
}
