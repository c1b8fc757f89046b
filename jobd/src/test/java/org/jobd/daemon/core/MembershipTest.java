package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobd.jsh.host.HostStatus.State.DOWN;
import static org.jobd.jsh.host.HostStatus.State.SUSPECT;
import static org.jobd.jsh.host.HostStatus.State.UP;

import java.util.List;
import org.jobd.daemon.core.cluster.Membership;
import org.jobd.daemon.model.Timing;
import org.junit.jupiter.api.Test;

class MembershipTest {
  @Test
  void silenceMakesAHostSuspectThenDownAndItsReturnUp() {
    Simulation cluster = Simulation.of(2, 1);
    SimHost a = cluster.host("a");
    cluster.partition("a", "b");
    cluster.run(1900);
    assertThat(a.statusOf("b").state()).isEqualTo(UP);
    cluster.run(1100);
    assertThat(a.statusOf("b").state()).isEqualTo(SUSPECT);
    cluster.run(7300);
    assertThat(a.statusOf("b").state()).isEqualTo(DOWN);
    cluster.run(60_000).heal();
    cluster.run(5000);
    assertThat(a.statusOf("b").state()).isEqualTo(UP);
  }

  @Test
  void aDaemonThatWasPausedDoesNotBlameItsPeers() {
    Simulation cluster = Simulation.of(2, 1);
    cluster.host("a").frozen = true;
    cluster.run(20_000).host("a").recover();
    assertThat(cluster.host("a").statusOf("b").state()).isEqualTo(UP);
  }

  @Test
  void othersLearnOfAJobWithinATick() {
    Simulation cluster = Simulation.of(3, 2);
    cluster.host("a").submit("gcc", 1000, "b");
    cluster.run(Timing.TICK_MILLIS + 1);
    assertThat(cluster.host("c").statusOf("b").record().types().get("gcc").usedSlots())
        .isEqualTo(1);
  }

  @Test
  void aClusterTooLargeToLinkLearnsByGossipAndLinksOnDemand() {
    Simulation cluster = Simulation.of(300, 1).run(5000);
    SimHost first = cluster.host("n0");
    assertThat(first.outbound).hasSize(Membership.PERMANENT_LINKS_IN_LARGE_CLUSTER + 1);
    assertThat(first.node.membership().statuses()).allMatch(host -> host.state() == UP);

    String far =
        cluster.hosts.keySet().stream()
            .filter(name -> !first.outbound.containsKey(name))
            .findFirst()
            .orElseThrow();
    SimJob named = first.submit("gcc", 1, far);
    cluster.run(10);
    assertThat(named.outcome).isEqualTo(SimJob.EndState.SUCCEEDED);

    List<SimJob> wide = first.burst(200, "gcc", 100);
    cluster.run(50);
    assertThat(wide).allMatch(SimJob::started);
    cluster.run(Timing.IDLE_LINK_MILLIS + 1000);
    assertThat(first.outbound).hasSize(Membership.PERMANENT_LINKS_IN_LARGE_CLUSTER + 1);
  }
}
