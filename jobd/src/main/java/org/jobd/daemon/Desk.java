package org.jobd.daemon;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jobd.daemon.config.Settings;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.peer.Survey;
import org.jobd.jsh.cli.Cluster;
import org.jobd.jsh.job.HostStatus;

/** What jsh and jobctl are told of the daemon. */
final class Desk implements Cluster {
  private final Node node;
  private final Survey survey;
  private Map<String, Pattern> rules = Map.of();

  Desk(Node node, Survey survey) {
    this.node = node;
    this.survey = survey;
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
}
