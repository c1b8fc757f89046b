package org.jobd.daemon.local;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.HashMap;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;
import org.jobd.daemon.core.Accounts;
import org.jobd.daemon.io.BoundSocket;
import org.jobd.daemon.io.Budget;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.io.Users;
import org.jobd.jsh.cli.Build;
import org.jobd.jsh.cli.Commands;
import org.jobd.jsh.job.Invocation;
import org.jspecify.annotations.Nullable;

/** Accepts launchers, and learns from the kernel whose they are. */
public final class LocalServer {
  private static final int MAX_CLIENTS = 4096;

  /** For all jobs' output together, beyond the little that each starts with. */
  private static final long OUTPUT_BYTES = 16 << 20;

  /** For all the listings that wait for their readers. */
  static final long LISTING_BYTES = Runtime.getRuntime().maxMemory() / 8;

  final Services services;
  final Path socket;
  final Commands commands;
  final Budget outputBudget = new Budget(OUTPUT_BYTES);
  final Budget listingBudget = new Budget(LISTING_BYTES);
  final Map<String, RunningBuild> builds = new HashMap<>();

  /** When each kind of warning may next be given outside jmake. */
  final Map<String, Long> nextWarningMillis = new HashMap<>();

  final RequestBudget requests = new RequestBudget();
  final LinkSpeeds linkSpeeds = new LinkSpeeds();
  final Toolchains toolchains;

  /**
   * What launchers do for shipped compiles takes no slots, so each kind has as many places as there
   * are CPUs.
   */
  final Throttle preprocessors = new Throttle(Runtime.getRuntime().availableProcessors());

  final Throttle homeRuns = new Throttle(Runtime.getRuntime().availableProcessors());

  private final Accounts accounts;
  private int clients;

  /** Serves on a socket, which clients know by the path. */
  public LocalServer(BoundSocket bound, Path socket, Accounts accounts, Services services)
      throws IOException {
    this.services = services;
    this.socket = socket;
    this.commands = new Commands(services.cluster());
    this.accounts = accounts;
    this.toolchains = new Toolchains(services);
    bound.serve(this::accepted);
  }

  private void accepted(SocketChannel channel) throws IOException {
    UserPrincipal user = channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
    Accounts.Role role = accounts.roleOf(user.getName(), Users.uid(user));
    Client client =
        new Client(this, new Connection(services.loop(), channel), user.getName(), role);
    if (++clients > MAX_CLIENTS) {
      client.refuse("jobd is at its limit of 4,096 clients; run fewer at once");
    } else if (role == Accounts.Role.STRANGER) {
      client.refuse(
          "this jobd serves only " + accounts.own() + "; start your own with `jobd start`");
    } else {
      client.serve();
    }
  }

  @Nullable RunningBuild buildOf(Invocation invocation, String user) {
    return builds.isEmpty()
        ? null
        : builds.get(user + " " + invocation.environment().get(Build.VARIABLE).latin1());
  }

  void left() {
    clients--;
  }
}
