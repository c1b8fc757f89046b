package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.IntFunction;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.job.Text;
import org.jspecify.annotations.Nullable;

/** The output of many hosts, on its way to one launcher: as lines when they come, or gathered. */
final class MergedOutput {
  private static final long STALL_MILLIS = 3000;

  private final EventLoop loop;
  private EventLoop.Timer watchdog;
  private final List<Lines> streams;
  private final Lines.Source complaints;
  private final Map<String, Feed> feeds = new LinkedHashMap<>();
  private @Nullable Gathering gathering;
  private @Nullable Runnable whenPrinted;

  /** One host's output. */
  final class Feed {
    private final String host;
    private final List<Lines.Source> sources;
    private boolean ended;

    /** What has come while the gathered part of its stdout is still being printed. */
    private @Nullable Queue<Runnable> backlog;

    private Feed(String host) {
      this.host = host;
      this.sources = streams.stream().map(stream -> stream.source(host + ": ")).toList();
    }

    /** The callback runs once the piece takes no more room in the host's window. */
    void add(int fd, byte[] data, Runnable delivered) {
      if (fd == 1 && gathering != null) {
        if (gathering.add(host, data)) {
          delivered.run();
          return;
        }
        spill(gathering);
      }
      inOrder(() -> sources.get(fd - 1).add(data, delivered));
    }

    void end() {
      ended = true;
      inOrder(() -> sources.forEach(Lines.Source::end));
    }

    private void catchUp(byte[] gathered) {
      Queue<Runnable> later =
          new ArrayDeque<>(ended ? List.of(sources.get(0)::end) : List.<Runnable>of());
      backlog = later;
      Gathering.feed(
          sources.get(0),
          gathered,
          0,
          () -> {
            backlog = null;
            later.forEach(Runnable::run);
            finishIfDue();
          });
    }

    private void inOrder(Runnable writing) {
      if (backlog != null) {
        backlog.add(writing);
      } else {
        writing.run();
      }
    }
  }

  MergedOutput(LocalServer server, Client client, Collection<String> hosts, boolean gather) {
    IntFunction<Lines> lines =
        fd ->
            new Lines(
                (data, written) -> client.write(fd, data, written),
                server.services.loop()::soon,
                server.outputBudget);
    Lines stdout = lines.apply(1);
    streams = List.of(stdout, client.invocation().stdio().merged() ? stdout : lines.apply(2));
    complaints = streams.get(1).source("jsh: ");
    gathering = gather ? new Gathering(hosts, server.outputBudget, stdout) : null;
    hosts.forEach(host -> feeds.put(host, new Feed(host)));
    loop = server.services.loop();
    watchdog = loop.after(STALL_MILLIS, this::watch);
  }

  Feed of(String host) {
    return requireNonNull(feeds.get(host));
  }

  /** Says something of jsh's own, between two lines. */
  void complain(String message) {
    complaints.add((Text.printable(message) + "\n").getBytes(UTF_8), () -> {});
  }

  private void watch() {
    if (streams.stream().distinct().anyMatch(Lines::stalled)) {
      streams.forEach(Lines::split);
      complain("lines are over the limit of 16 MiB and hold each other up, so they are split");
    } else {
      watchdog = loop.after(STALL_MILLIS, this::watch);
    }
  }

  /**
   * There is no room to gather more, so from here on each host's lines are printed as they come.
   */
  private void spill(Gathering full) {
    gathering = null;
    complain("the outputs are over the limit of 16 MiB for --gather, so they are not merged");
    feeds.forEach((host, feed) -> feed.catchUp(full.take(host)));
    full.close();
  }

  /** Every feed has ended. The callback runs once nothing is held back any longer. */
  void finish(Runnable printed) {
    if (gathering != null) {
      gathering.print(printed);
    } else {
      whenPrinted = printed;
      finishIfDue();
    }
  }

  private void finishIfDue() {
    if (whenPrinted != null && feeds.values().stream().allMatch(feed -> feed.backlog == null)) {
      whenPrinted.run();
    }
  }

  void close() {
    watchdog.cancel();
    streams.forEach(Lines::close);
    if (gathering != null) {
      gathering.close();
    }
  }
}
