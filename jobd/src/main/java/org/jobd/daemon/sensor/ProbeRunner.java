package org.jobd.daemon.sensor;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.PeriodicCommand;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.text.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the probes of jobd.conf, which report this host's metrics and its owner's presence. */
public final class ProbeRunner {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final String OWNER_KEY = "scavenge.owner-active";

  /** Statuses from this one up are the shell's own: the command could not be run, or was killed. */
  private static final int FIRST_SHELL_STATUS = 126;

  private final EventLoop loop;
  private final Node node;
  private final ScriptRunner scripts;

  /** Indexed by the probe's key in jobd.conf. */
  private final Map<String, Repeater> repeaters = new HashMap<>();

  private final Map<String, String> values = new TreeMap<>();
  private final Map<String, String> errors = new TreeMap<>();

  public ProbeRunner(EventLoop loop, Node node) {
    this.loop = loop;
    this.node = node;
    this.scripts = new ScriptRunner(loop, HostAttributes.MAX_ENTRIES + 1);
  }

  /**
   * Probes that have not changed keep running undisturbed. An owner probe with no command uses
   * {@link OwnerActivity}.
   */
  public void configure(Map<String, PeriodicCommand> metrics, Optional<PeriodicCommand> owner) {
    Map<String, Repeater> wanted = new HashMap<>();
    metrics.forEach(
        (name, probe) ->
            wanted.put(
                "metrics." + name,
                new Repeater("metrics." + name, probe, result -> recordMetric(name, result))));
    owner.ifPresent(
        probe -> wanted.put(OWNER_KEY, new Repeater(OWNER_KEY, probe, this::recordOwnerActivity)));
    repeaters
        .values()
        .removeIf(
            old -> !wanted.containsKey(old.key) || !wanted.get(old.key).probe.equals(old.probe));
    errors.keySet().retainAll(repeaters.keySet());
    values.keySet().removeIf(name -> !repeaters.containsKey("metrics." + name));
    metrics.keySet().forEach(name -> values.putIfAbsent(name, ""));
    wanted.values().stream()
        .filter(fresh -> repeaters.putIfAbsent(fresh.key, fresh) == null)
        .forEach(Repeater::run);
    publish();
  }

  private Optional<String> recordMetric(String name, ScriptRunner.ScriptResult result) {
    String text = result.output().strip();
    boolean valid = result.status() == 0 && Requirement.NUMBER.matcher(text).matches();
    values.put(name, valid ? text : "");
    return valid || result.status() != 0
        ? result.error()
        : Optional.of("printed " + Text.quote(text) + ", which is not a number");
  }

  /** If the probe is broken, the owner is assumed to be active. */
  private Optional<String> recordOwnerActivity(ScriptRunner.ScriptResult result) {
    boolean broken = result.status() < 0 || result.status() >= FIRST_SHELL_STATUS;
    node.workstation().updatePresence(broken || result.status() == 0);
    return broken ? result.error() : Optional.empty();
  }

  private void publish() {
    node.admission()
        .updateMetrics(
            new TreeMap<>(values),
            errors.isEmpty()
                ? Optional.empty()
                : Optional.of(
                    Text.shorten(
                        errors.entrySet().stream()
                            .map(error -> error.getKey() + " " + error.getValue())
                            .collect(joining("; ")),
                        400)));
  }

  /** Runs one probe while it stays configured, pausing for one period between runs. */
  private final class Repeater {
    final String key;
    final PeriodicCommand probe;
    private final Function<ScriptRunner.ScriptResult, Optional<String>> handler;
    private final OwnerActivity activity = new OwnerActivity(Path.of("/"));

    /** {@code handler} processes each result, and returns the error, if any. */
    Repeater(
        String key,
        PeriodicCommand probe,
        Function<ScriptRunner.ScriptResult, Optional<String>> handler) {
      this.key = key;
      this.probe = probe;
      this.handler = handler;
    }

    void run() {
      if (repeaters.get(key) != this) {
        return;
      }
      if (probe.command().isEmpty()) {
        loop.offload(
            () -> activity.checkActive(EventLoop.millis()),
            active -> ended(new ScriptRunner.ScriptResult(active ? 0 : 1, "", Optional.empty())),
            e -> ended(ScriptRunner.ScriptResult.failure("cannot read /proc: " + e.getMessage())));
      } else {
        scripts.run(probe.command(), "", this::ended);
      }
    }

    private void ended(ScriptRunner.ScriptResult result) {
      if (repeaters.get(key) != this) {
        return;
      }
      Optional<String> error = handler.apply(result);
      if (error.isEmpty()) {
        errors.remove(key);
      } else if (errors.put(key, error.get()) == null) {
        LOG.warn("{} {}; mend it in jobd.conf", key, error.get());
      }
      publish();
      loop.after(probe.periodMillis(), this::run);
    }
  }
}
