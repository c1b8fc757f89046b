package org.jobd.daemon.local;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.HashMap;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;
import org.jobd.daemon.io.Acceptor;
import org.jobd.daemon.io.Budget;
import org.jobd.daemon.io.Connection;
import org.jobd.jsh.cli.Build;
import org.jobd.jsh.cli.Commands;
import org.jobd.jsh.job.Invocation;
import org.jspecify.annotations.Nullable;

/** Accepts launchers, and serves those of the user who started the daemon. */
public final class LocalServer {
  private static final int MAX_CLIENTS = 4096;

  /** For all jobs' output together, beyond the little that each starts with. */
  private static final long OUTPUT_BYTES = 16 << 20;

  final Services services;
  final Commands commands;
  final Budget outputBudget = new Budget(OUTPUT_BYTES);
  final Map<String, RunningBuild> builds = new HashMap<>();
  long nextWarningMillis = Long.MIN_VALUE;
  private final UserPrincipal owner;
  private int clients;

  /** Replaces a socket that is already at the path, which the caller must know to be stale. */
  public LocalServer(Path socket, UserPrincipal owner, Services services) throws IOException {
    this.services = services;
    this.commands = new Commands(services.cluster());
    this.owner = owner;
    Files.deleteIfExists(socket);
    ServerSocketChannel server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket), MAX_CLIENTS);
    Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
    new Acceptor(services.loop(), server, this::accepted);
  }

  private void accepted(SocketChannel channel) throws IOException {
    UserPrincipal user = channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
    Client client = new Client(this, new Connection(services.loop(), channel), user.getName());
    if (++clients > MAX_CLIENTS) {
      client.refuse("jobd is at its limit of 4,096 clients; run fewer at once");
    } else if (!user.equals(owner)) {
      client.refuse(
          "this jobd serves only " + owner.getName() + "; start your own with `jobd start`");
    } else {
      client.serve();
    }
  }

  @Nullable RunningBuild buildOf(Invocation invocation) {
    return builds.isEmpty()
        ? null
        : builds.get(invocation.environment().get(Build.VARIABLE).latin1());
  }

  void left() {
    clients--;
  }
}
