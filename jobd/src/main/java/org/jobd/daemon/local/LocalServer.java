package org.jobd.daemon.local;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.attribute.UserPrincipal;
import java.util.function.BiConsumer;
import jdk.net.ExtendedSocketOptions;
import org.jobd.daemon.attached.JobResources;
import org.jobd.daemon.io.BoundSocket;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.io.Users;
import org.jobd.daemon.model.Accounts;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.process.Invocation;

/** The server on the Unix socket. Accepts launchers, and asks the kernel which user runs each. */
public final class LocalServer {
  private static final int MAX_SESSIONS = 4096;

  private final Accounts accounts;
  private final EventLoop loop;
  private final LauncherSession.ServerState state;
  private int sessionCount;

  public LocalServer(
      BoundSocket socket,
      Accounts accounts,
      JobResources jobs,
      BiConsumer<Invocation, Caller> commands,
      Lifecycle lifecycle)
      throws IOException {
    this.accounts = accounts;
    this.loop = jobs.loop();
    this.state =
        new LauncherSession.ServerState(
            jobs,
            commands,
            new RequestBudget(),
            new MemoryBudget(LauncherSession.LISTING_BUDGET_BYTES),
            lifecycle);
    socket.serve(this::accepted);
  }

  private void accepted(SocketChannel channel) throws IOException {
    UserPrincipal user = channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
    Accounts.Role role = accounts.roleOf(user.getName(), Users.uid(user));
    LauncherSession session =
        new LauncherSession(
            state,
            new Connection(loop, channel),
            new LauncherSession.User(user.getName(), Users.uid(user), role));
    session.whenGone(() -> sessionCount--);
    if (++sessionCount > MAX_SESSIONS) {
      session.refuse("jobd is at its limit of 4,096 clients; run fewer at once");
    } else if (role == Accounts.Role.REFUSED) {
      session.refuse(
          "this jobd serves only " + accounts.daemonUser() + "; start your own with `jobd start`");
    } else {
      session.serve();
    }
  }
}
