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
  private final Gate gate;
  private final Client client;
  private final Program program;
  private Gate.Pass pass;
  private boolean started;

  HomeRun(Gate gate, Client client, Program program) {
    this.gate = gate;
    this.client = client;
    this.program = program;
    this.pass = gate.enter(this::start);
  }

  private void start() {
    started = true;
    client.order(new ToLauncher.Spawn(program));
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.ChildEnded) {
      client.finish();
    } else if (message instanceof FromLauncher.Signal signal) {
      signal(signal.number());
    }
  }

  /**
   * One that is stopped must not hold up other builds. Once it has a child, the launcher passes
   * signals to that.
   */
  private void signal(int number) {
    pass.leave();
    if (Signals.isEnding(number)) {
      client.end(new ToLauncher.Die(number));
    } else if (number == Signals.CONT && !started) {
      pass = gate.enter(this::start);
    }
  }

  @Override
  public void callerGone() {
    pass.leave();
  }
}
