package org.jobd.daemon.attached;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToLauncher;

/**
 * Asks a launcher to identify the directories that its job needs, and to write the token files that
 * prove a directory to be shared.
 */
final class DirectoryResolver {
  private final Launcher launcher;
  private final Set<Directory> directories;
  private final List<Consumer<List<Directory>>> waiting = new ArrayList<>();
  private int unresolvedPaths;
  private int unansweredTokenOrders;
  private int tokenTask;

  DirectoryResolver(Launcher launcher, Request request) {
    this.launcher = launcher;
    this.directories = new LinkedHashSet<>(request.constraints().directories());
    this.unresolvedPaths = request.otherPaths().size();
    request.otherPaths().forEach(path -> launcher.order(new ToLauncher.Inspect(path)));
  }

  /** Calls back once every directory has been identified, with the working directory first. */
  void whenResolved(Consumer<List<Directory>> callback) {
    if (unresolvedPaths == 0) {
      callback.accept(List.copyOf(directories));
    } else {
      waiting.add(callback);
    }
  }

  void resolved(Directory directory) {
    if (unresolvedPaths-- <= 0) {
      throw new MalformedFrameException("a directory was described unasked");
    }
    if (!directory.identity().equals(Directory.Identity.NONE)) {
      directories.add(directory);
    }
    if (unresolvedPaths == 0) {
      waiting.forEach(this::whenResolved);
    }
  }

  /** The working directory is addressed as ".", because its path may have changed meaning. */
  void placeToken(int task, Directory directory, String token) {
    tokenTask = task;
    unansweredTokenOrders++;
    launcher.order(
        new ToLauncher.PlaceToken(
            directory.equals(launcher.invocation().directory()) ? new Bytes(".") : directory.path(),
            token));
  }

  void removeToken() {
    unansweredTokenOrders++;
    launcher.order(new ToLauncher.RemoveToken());
  }

  /** Returns the task that waits for this answer, or empty if a later order is unanswered. */
  OptionalInt tokenDone() {
    return --unansweredTokenOrders == 0 ? OptionalInt.of(tokenTask) : OptionalInt.empty();
  }
}
