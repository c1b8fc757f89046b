package org.jobd.jsh.caller;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobd.jsh.host.HostStatus;

/** What jsh needs to know about the cluster. */
public interface Hosts {
  /** Returns every listed host, in the order of jobd.hosts. */
  List<HostStatus> hosts();

  /** Returns the host of this daemon. */
  HostStatus self();

  /** Returns the {@code match} pattern of each job type that has one, in the order of jobd.conf. */
  Map<String, Pattern> typeRules();

  default Set<String> hostNames() {
    return new LinkedHashSet<>(hosts().stream().map(HostStatus::name).toList());
  }
}
