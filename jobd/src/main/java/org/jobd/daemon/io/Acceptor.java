package org.jobd.daemon.io;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listening socket on the loop. */
public final class Acceptor implements EventLoop.Handler {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** When descriptors run out the socket stays ready, and trying again at once would spin. */
  private static final long RETRY_MILLIS = 100;

  /** Takes a new connection. If it throws, that connection is closed. */
  public interface Welcome {
    void accepted(SocketChannel channel) throws IOException;
  }

  private final EventLoop loop;
  private final ServerSocketChannel server;
  private final SelectionKey key;
  private final Welcome welcome;
  private boolean failing;

  public Acceptor(EventLoop loop, ServerSocketChannel server, Welcome welcome) throws IOException {
    this.loop = loop;
    this.server = server;
    this.welcome = welcome;
    this.key = loop.register(server, SelectionKey.OP_ACCEPT, this);
  }

  /** Closes this socket, and returns what accepts on another in its place. */
  Acceptor moveTo(ServerSocketChannel other) throws IOException {
    server.close();
    return new Acceptor(loop, other, welcome);
  }

  @Override
  public void ready(SelectionKey selected) throws IOException {
    SocketChannel channel = server.accept();
    failing = false;
    if (channel != null) {
      try {
        welcome.accepted(channel);
      } catch (IOException e) {
        channel.close();
      }
    }
  }

  @Override
  public void failed(Exception cause) {
    if (!failing) {
      LOG.warn("cannot accept a connection: {}", cause.toString());
    }
    failing = true;
    key.interestOps(0);
    loop.after(
        RETRY_MILLIS,
        () -> {
          if (key.isValid()) {
            key.interestOps(SelectionKey.OP_ACCEPT);
          }
        });
  }
}
