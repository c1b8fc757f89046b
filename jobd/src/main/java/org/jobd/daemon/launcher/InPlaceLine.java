package org.jobd.daemon.launcher;

import org.jobd.daemon.io.Throttle;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/**
 * A line that waits for its turn to run on this host. It runs as its launcher's child, so that the
 * daemon hears of its end.
 */
final class InPlaceLine implements Launcher.Activity {
  private final Launcher launcher;
  private final Throttle.Permit turn;
  private boolean spawned;

  InPlaceLine(Launcher launcher, Program program, Throttle turns) {
    this.launcher = launcher;
    // A make that the line starts must not wait for turns that its parents hold.
    Program child = program.withEnvironment(program.environment().without(Build.IN_PLACE_VARIABLE));
    this.turn = turns.request(permit -> spawn(launcher, child));
  }

  private void spawn(Launcher parent, Program child) {
    spawned = true;
    parent.order(new ToLauncher.Spawn(child));
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.ChildEnded) {
      launcher.hangUpWhenSent();
    } else if (!spawned) {
      launcher.dieIfInterrupted(message);
    }
  }

  @Override
  public void callerGone() {
    turn.release();
  }
}
