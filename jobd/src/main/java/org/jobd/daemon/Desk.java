package org.jobd.daemon;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jobd.daemon.config.Settings;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.peer.Links;
import org.jobd.daemon.peer.Survey;
import org.jobd.jsh.cli.Cluster;
import org.jobd.jsh.job.HostStatus;

/** What jsh and jobctl can learn from the daemon, and ask of it. */
final class Desk implements Cluster {
  private final Node node;
  private final Links links;
  private final Survey survey;
  private final Reloader reloader;
  private Map<String, Pattern> rules = Map.of();

  Desk(EventLoop loop, Node node, Links links, Reloader reloader) {
    this.node = node;
    this.links = links;
    this.survey = new Survey(loop, links);
    this.reloader = reloader;
  }

  void configure(Settings settings) {
    rules = settings.rules();
  }

  @Override
  public List<HostStatus> hosts() {
    return node.roster().statuses();
  }

  @Override
  public void jobs(Consumer<Jobs> answer) {
    survey.jobs(hosts(), answer);
  }

  @Override
  public Map<String, Pattern> typeRules() {
    return rules;
  }

  @Override
  public void drain(String host, boolean on, Consumer<String> done) {
    survey.drain(host.isEmpty() ? links.trust().self() : host, hosts(), on, done);
  }

  @Override
  public void reload(Consumer<String> done) {
    reloader.reload(done);
  }

  @Override
  public String fileTrouble() {
    return reloader.trouble();
  }
}
