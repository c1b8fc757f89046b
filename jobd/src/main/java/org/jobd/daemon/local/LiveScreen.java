package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.List;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/**
 * A full-screen display that is redrawn on a launcher's terminal until the user quits. It leaves no
 * terminal mode changed afterwards.
 */
final class LiveScreen implements Launcher.Activity {
  private static final long PERIOD_MILLIS = 1000;

  /** In raw mode, Ctrl-C and Ctrl-D come as bytes. */
  private static final String QUIT_KEYS = "qQ\3\4";

  private final EventLoop loop;
  private final Launcher launcher;
  private final Caller.Painter painter;
  private TerminalSize terminalSize;
  private boolean cleared;

  LiveScreen(EventLoop loop, Launcher launcher, Caller.Painter painter, boolean readKeys) {
    this.loop = loop;
    this.launcher = launcher;
    this.painter = painter;
    this.terminalSize = launcher.invocation().stdio().window();
    if (readKeys) {
      launcher.order(new ToLauncher.Raw(true));
      launcher.order(new ToLauncher.Read(false));
    }
    draw();
  }

  private void draw() {
    if (!launcher.isGone()) {
      painter.paint(terminalSize, this::show);
    }
  }

  /** Turns wrapping off while drawing, so that a line of wide characters cannot take two rows. */
  private void show(List<String> lines) {
    String frame =
        (cleared ? "" : "\033[2J")
            + "\033[H\033[?7l"
            + lines.stream().map(line -> "\033[K" + line + "\r\n").collect(joining())
            + "\033[J\033[?7h";
    cleared = true;
    launcher.write(1, UTF_8.encode(frame), () -> loop.after(PERIOD_MILLIS, this::draw));
  }

  @Override
  public void fromLauncher(FromLauncher message) {
    if (message instanceof FromLauncher.Resized resized) {
      terminalSize = resized.window();
    } else if (message instanceof FromLauncher.Input keys) {
      if (!keys.data().hasRemaining()
          || ISO_8859_1.decode(keys.data()).chars().anyMatch(key -> QUIT_KEYS.indexOf(key) >= 0)) {
        launcher.exit(0);
      } else {
        launcher.order(new ToLauncher.Read(false));
      }
    } else if (message instanceof FromLauncher.Signal signal && Signals.isFatal(signal.number())) {
      launcher.end(new ToLauncher.Die(signal.number()));
    } else if (message instanceof FromLauncher.OutputFailed) {
      launcher.end(new ToLauncher.Die(Signals.PIPE));
    }
  }

  @Override
  public void callerGone() {
    // The next draw() sees that the launcher has gone, and stops.
  }
}
