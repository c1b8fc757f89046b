package org.jobd.daemon.local;

import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Signals;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/**
 * A compile that no host could do for certain, which its launcher runs as a child when there is a
 * CPU for it.
 */
final class HomeRun implements Client.Activity {
  private final Client client;
  private final Gate.Pass pass;

  HomeRun(Gate gate, Client client, Program program) {
    this.client = client;
    this.pass = gate.enter(() -> client.order(new ToLauncher.Spawn(program)));
  }

  /** Once it has a child, the launcher passes signals to that. */
  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.ChildEnded) {
      client.finish();
    } else if (message instanceof FromLauncher.Signal signal && Signals.isEnding(signal.number())) {
      client.end(new ToLauncher.Die(signal.number()));
    }
  }

  @Override
  public void callerGone() {
    pass.leave();
  }
}
