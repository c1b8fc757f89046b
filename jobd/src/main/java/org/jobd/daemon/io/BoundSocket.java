package org.jobd.daemon.io;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.jobd.jsh.wire.DaemonClient;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Unix socket on which launchers reach the daemon, and its file. The methods block. */
public final class BoundSocket {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int BACKLOG = 4096;

  /** Who may connect. */
  public enum Access {
    OWNER("rw-------"),
    EVERYONE("rw-rw-rw-");

    private final String mode;

    Access(String mode) {
      this.mode = mode;
    }
  }

  private record Binding(ServerSocketChannel channel, Inode file) {}

  private final EventLoop loop;
  private final Path path;
  private final Access access;
  private Binding binding;

  /** Only the event loop uses this field. */
  private @Nullable Acceptor acceptor;

  /** Deletes any existing socket file, so the caller must know that file to be stale. */
  public BoundSocket(EventLoop loop, Path path, Access access) throws IOException {
    this.loop = loop;
    this.path = path;
    this.access = access;
    Files.deleteIfExists(path);
    binding = bind();
  }

  private Binding bind() throws IOException {
    ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      channel.bind(UnixDomainSocketAddress.of(path), BACKLOG);
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(access.mode));
      return new Binding(channel, new Inode(path));
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** Call this once, on the event loop's thread, before {@link #ensureBound}. */
  public void serve(Acceptor.AcceptHandler handler) throws IOException {
    acceptor = new Acceptor(loop, binding.channel, handler);
  }

  /** Rebinds the socket if its file has gone. Returns false if another process listens there. */
  public boolean ensureBound() throws IOException {
    if (binding.file.isAtItsPath()) {
      return true;
    }
    if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
      if (DaemonClient.isListening(path)) {
        return false;
      }
      Files.delete(path);
    }
    Binding fresh = bind();
    binding = fresh;
    loop.soon(() -> moveTo(fresh.channel));
    return true;
  }

  private void moveTo(ServerSocketChannel channel) {
    try {
      acceptor = requireNonNull(acceptor).moveTo(channel);
      LOG.warn("{} was deleted, and has been made again", path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Deletes the socket file, unless it has been replaced by another file. */
  public void remove() throws IOException {
    if (binding.file.isAtItsPath()) {
      Files.deleteIfExists(path);
    }
  }
}
