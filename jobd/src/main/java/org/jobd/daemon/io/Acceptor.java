package org.jobd.daemon.io;

import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts the connections of a listening socket on the event loop. */
public final class Acceptor implements EventLoop.Handler {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** When file descriptors run out the socket stays ready, so retrying at once would spin. */
  private static final long RETRY_MILLIS = 100;

  /** Receives each new connection. If it throws an IOException, that connection is closed. */
  public interface AcceptHandler {
    void accepted(SocketChannel channel) throws IOException;
  }

  private final EventLoop loop;
  private final ServerSocketChannel server;
  private final SelectionKey key;
  private final AcceptHandler handler;
  private boolean failing;

  public Acceptor(EventLoop loop, ServerSocketChannel server, AcceptHandler handler)
      throws IOException {
    this.loop = loop;
    this.server = server;
    this.handler = handler;
    this.key = loop.register(server, SelectionKey.OP_ACCEPT, this);
  }

  /** Closes this socket, and returns an acceptor with the same handler for the other socket. */
  Acceptor moveTo(ServerSocketChannel other) throws IOException {
    server.close();
    return new Acceptor(loop, other, handler);
  }

  @Override
  public void ready(SelectionKey selected) throws IOException {
    SocketChannel channel = server.accept();
    failing = false;
    if (channel != null) {
      try {
        handler.accepted(channel);
      } catch (IOException e) {
        channel.close();
      }
    }
  }

  @Override
  public void failed(Throwable cause) {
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
