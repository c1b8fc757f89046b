package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two hosts in network namespaces of their own, joined by a veth pair that nftables can cut. */
class PartitionIT {
  @ParameterizedTest
  @ValueSource(strings = {"ab", "a"})
  void aJobBehindAPartitionIsDeadBeforeItIsReportedLost(String deaf) {
    Machine.needsPrograms("nft");
    try (Lab lab = new Lab("ab", "lost-after = 4s");
        Namespaces network = new Namespaces(lab)) {
      network.connect(0);
      Shell shell = lab.up().on("a");
      Shell.Started client =
          shell.start(
              "jsh -H b -c 'echo ran >>log; echo $$ >pid; sleep 100'; echo $?; kill -0 $(cat pid) 2>/dev/null || echo dead");
      lab.pidIn("pid");
      deaf.chars().forEach(host -> network.deafen(Character.toString(host)));

      lab.host("a").await("b", "suspect");
      assertThat(shell.out("jsh printenv JOBD_HOST")).isEqualTo("a\n");
      assertThat(client.outcome().out()).isEqualTo("255\ndead\n");
      assertThat(client.outcome().err()).contains("lost host b");

      deaf.chars().forEach(host -> network.heal(Character.toString(host)));
      assertThat(lab.awaitUp().on("a").out("jsh -H b cat log")).isEqualTo("ran\n");
    }
  }

  @Test
  void aJobWhoseOutputFillsACutLinkGivesBackItsSlot() {
    Machine.needsPrograms("nft");
    try (Lab lab = new Lab("ab", "lost-after = 4s");
        Namespaces network = new Namespaces(lab)) {
      network.connect(10);
      Shell shell = lab.up().on("a");
      for (int i = 0; i < 2; i++) {
        shell.start(
            "jsh -H b cat /dev/zero | { head -c 8M >/dev/null; touch flows"
                + i
                + "; cat >/dev/null; }");
      }
      shell.out("until [ -e flows0 -a -e flows1 ]; do sleep 0.05; done");
      network.deafen("a");
      Wait.until(
          "b has every slot free", () -> lab.host("b").sees("b").path("running").asInt(-1) == 0);
    }
  }
}
