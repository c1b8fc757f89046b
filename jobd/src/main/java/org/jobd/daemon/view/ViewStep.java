package org.jobd.daemon.view;

import java.io.IOException;
import org.jobd.daemon.view.tree.ViewExitException;

/** Work on a view that may find that its job has to leave it. */
interface ViewStep {
  void run() throws ViewExitException, IOException;
}
