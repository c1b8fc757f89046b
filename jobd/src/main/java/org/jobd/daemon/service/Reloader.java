package org.jobd.daemon.service;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobd.daemon.config.ConfigWatch;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.io.EventLoop;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies edits to the configuration while the daemon runs. An invalid edit changes nothing. */
public final class Reloader {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /** An edit is applied within two polls, well inside the five seconds that the manual promises. */
  private static final long POLL_MILLIS = 1500;

  private final EventLoop loop;
  private final DaemonPaths paths;
  private final Configuration startupConfiguration;
  private final Consumer<Configuration> apply;
  private final ConsoleManager console;

  /** A request made during a reload waits for the next reload, which is sure to see its edit. */
  private List<Consumer<Optional<String>>> waiting = new ArrayList<>();

  private boolean reloading;
  private Optional<String> error = Optional.empty();

  public Reloader(
      EventLoop loop,
      DaemonPaths paths,
      ConfigWatch watch,
      Configuration startupConfiguration,
      Consumer<Configuration> apply,
      ConsoleManager console) {
    this.loop = loop;
    this.paths = paths;
    this.startupConfiguration = startupConfiguration;
    this.apply = apply;
    this.console = console;
    EventLoop.repeat(
        "watch",
        POLL_MILLIS,
        () -> {
          if (watch.pollForEdit()) {
            loop.soon(() -> reload(unused -> {}));
          }
        });
  }

  /** Returns what is wrong with the current files, or empty if they are in force. */
  Optional<String> error() {
    return error;
  }

  /** The callback gets the new value of {@link #error()}. */
  void reload(Consumer<Optional<String>> done) {
    waiting.add(done);
    reloadIfRequested();
  }

  private void reloadIfRequested() {
    if (reloading || waiting.isEmpty()) {
      return;
    }
    List<Consumer<Optional<String>>> callbacks = waiting;
    waiting = new ArrayList<>();
    reloading = true;
    loop.offload(
        () -> Configuration.read(paths),
        fresh -> {
          Configuration inForce =
              new Configuration(
                  startupConfiguration.name(),
                  startupConfiguration.privateKey(),
                  fresh.settings(),
                  fresh.listed());
          apply.accept(inForce);
          Optional<String> needsRestart =
              startupConfiguration
                  .changeNeedingRestart(fresh)
                  .map(part -> "a change of " + part + " takes effect only when jobd is restarted");
          loop.offload(
              () -> console.configure(inForce),
              consoleError -> finish(callbacks, needsRestart.or(() -> consoleError)),
              e ->
                  finish(
                      callbacks,
                      Optional.of("cannot move the console: " + e + "; run `jobctl reload`")));
        },
        e ->
            finish(
                callbacks,
                Optional.of(e.getMessage() + " (the last good settings stay in force)")));
  }

  private void finish(List<Consumer<Optional<String>>> callbacks, Optional<String> outcome) {
    error = outcome;
    reloading = false;
    if (error.isEmpty()) {
      LOG.info("reloaded its files");
    } else {
      LOG.warn("{}", error.get());
    }
    callbacks.forEach(done -> done.accept(error));
    reloadIfRequested();
  }
}
