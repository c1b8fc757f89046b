package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What the console says in Chromium when hosts, links, clocks and files go wrong. */
class ConsoleFaultsIT {
  private final int port = Lab.freePort();

  private Lab lab(String hosts, String conf) {
    Lab lab = new Lab(hosts, conf);
    lab.host("a").configure("http = \"127.0.0.1:" + port + "\"");
    return lab;
  }

  @Test
  void hostsAreDrainedLostAndBrokenUnderAnArray() {
    try (Lab lab = lab("abc", "slots = 1\nlost-after = 4s").up();
        Browser browser = new Browser(lab, port, "")) {
      Shell shell = lab.on("a");
      String job =
          shell
              .out(
                  "jobctl submit -o /dev/null --array 1-3 sh -c 'until [ -e go-$JOBD_HOST ]; do sleep 0.05; done'")
              .strip();
      browser.open("");
      browser.awaitCount(".bar.running", 3);
      shell.out("jobctl drain b; touch go-b");
      Processes.killFamily(lab.host("c").daemon.process().toHandle());

      browser.await("#alerts", "c is down");
      browser.await("#silent tbody tr", job + "_", "may still be running");
      browser.await("#totals", "1/3 hosts take jobs", "1/1 of their slots busy");
      browser.awaitCount("[data-host=c] .bar.silent", 1);
      browser.awaitCount(".bar.running", 1);
      assertThat(browser.bars("[data-host=a] .bar.running")).hasSize(1);
      assertThat(browser.bars("[data-host=b] .bar.finished")).hasSize(1);
      assertThat(browser.bars(".bar")).hasSize(3);

      lab.host("c").recover();
      browser.await("#failed tbody tr", job + "_", "lost");
      browser.awaitCount("[data-host=c] .bar.failed", 1);
      assertThat(browser.bars(".bar.failed")).hasSize(1);

      shell.out("jobctl drain a; jobctl drain c");
      lab.host("b").configure("slots = many");
      browser.await("#alerts", "No host takes jobs", "b: ", "jobd.conf", "slots");
      shell.out("jobctl cancel " + job);
    }
  }

  @Test
  void aFrozenHostsBarsAreSilentAndTheLossOfARanksHostIsDrawnThere() {
    try (Lab lab = lab("ab", "slots = 2\nlost-after = 60s").up();
        Browser browser = new Browser(lab, port, "")) {
      Shell shell = lab.on("a");
      shell.out("jobctl submit -o /dev/null -J ranked -n 3 sleep 100");
      browser.open("");
      browser.awaitCount(".bar.running", 2);
      Shell.Started attached = shell.start("jsh -H b sleep 101");
      browser.await("[data-host=b] .bar.running", "sleep 101");

      Processes.signal("STOP", lab.host("b").jvm());
      browser.awaitCount("[data-host=b] .bar.silent", 2);
      browser.await("#silent tbody tr", "sleep 101");
      assertThat(browser.bars("[data-host=a] .bar.running")).hasSize(1);

      attached.signal("KILL");
      Processes.killFamily(lab.host("b").daemon.process().toHandle());
      lab.host("b").daemon.outcome();
      lab.host("b").recover();
      browser.await("#failed tbody tr", "ranked", "lost: b");
      browser.awaitCount("[data-host=a] .bar.cancelled", 1);
      assertThat(browser.bars("[data-host=a] .bar.failed")).isEmpty();
    }
  }

  @Test
  void historyOutlastsManyJobsAndACrash() {
    try (Lab lab = lab("a", "slots = 4").up();
        Browser browser = new Browser(lab, port, "")) {
      Shell shell = lab.on("a");
      shell.run("jsh -H a -c 'exit 7'; seq 2050 | xargs -P4 -I{} jsh -H a true");
      browser.open("");
      browser.await("#totals", " 1 failed in a day");
      browser.await("#failed tbody tr", "exit 7", "status 7");
      browser.awaitCount("svg.busy", 1);

      Shell.Started client = shell.start("jsh -H a sleep 100");
      browser.await("#running tbody tr", "sleep 100");
      browser.awaitUpdate();
      lab.host("a").kill();
      assertThat(client.outcome().status()).isEqualTo(255);
      browser.await("#alerts", "jobd does not answer");
      lab.host("a").recover();
      browser.await("#failed tbody tr", "sleep 100", "its daemon died");
      browser.awaitCount("#alerts", 0);
    }
  }

  /** Restarted with the true time, the daemon has a job that is 15 minutes old. */
  @Test
  void theTimelineFollowsThePresentWorkAndNotAnOldJob() {
    try (Lab lab = lab("a", "slots = 2");
        Browser browser = new Browser(lab, port, "")) {
      Lab.Host host = lab.host("a");
      Shell onTime = host.shell;
      host.shell = withClock(onTime, "-15m");
      Shell shell = lab.up().on("a");
      shell.out("jsh -H a true; jobd stop --dir ../a");
      host.daemon.outcome();
      host.shell = onTime;
      lab.up();
      browser.open("");
      browser.awaitCount(".bar.finished", 1);

      lab.write("Makefile", "all: ; sleep 100\n");
      shell.start("jmake");
      browser.until(
          "the build fills a fifth of the timeline",
          () ->
              browser.bars(".bar.running").stream().anyMatch(bar -> bar.right() - bar.left() > 20));
      assertThat(browser.bars(".bar.finished")).isEmpty();
    }
  }

  @Test
  void aSkewedClockIsAllowedForAndACutLinkEndsTheBars() {
    Machine.needsPrograms("nft");
    try (Lab lab = lab("ab", "slots = 2\nlost-after = 6s");
        Namespaces network = new Namespaces(lab)) {
      network.connect(0);
      network.in("a").out("ip link set lo up");
      lab.host("b").shell = withClock(lab.host("b").shell, "+10m");
      lab.up();
      try (Browser browser = new Browser(lab, port, network.enter("a"))) {
        lab.on("a").out("jobctl submit -o /dev/null -J from-a -H b sleep 100");
        String ofB = lab.on("b").out("jobctl submit -o /dev/null -J from-b -H a sleep 100").strip();
        browser.open("?span=100000");
        browser.await("#alerts", "The clock of b", "ahead");
        browser.awaitCount(".bar.running", 2);
        assertThat(browser.bars(".bar.running"))
            .allMatch(bar -> bar.left() > 0 && bar.left() < 100);

        network.deafen("a");
        network.deafen("b");
        browser.await("#alerts", "b is ", "missing here");
        browser.await("#running tbody tr", ofB);
        browser.await("#silent tbody tr", "from-a", "b is silent");
        browser.awaitCount("[data-host=b].down .bar.silent", 1);
        assertThat(browser.bars("[data-host=b] .bar"))
            .singleElement()
            .matches(bar -> bar.right() < 97);

        network.heal("a");
        network.heal("b");
        browser.await("#totals", "2/2 hosts take jobs");
        browser.awaitCount(".bar.running", 2);
        lab.awaitUp().on("b").out("jobctl cancel -u $(id -un)");
      }
    }
  }

  @Test
  void aHundredHostsAreShownAndPaged() {
    List<String> names = IntStream.range(0, 100).mapToObj(i -> i == 0 ? "a" : "node" + i).toList();
    try (Lab lab = new Lab(names, "slots = 64", "");
        Browser browser = new Browser(lab, port, "")) {
      lab.host("a").configure("http = \"127.0.0.1:" + port + "\"").start();
      lab.host("a").await("a", "up");
      String job = lab.on("a").out("jobctl submit -o /dev/null --array 1-64 sleep 100");
      browser.resize(3840);
      browser.open("");
      browser.awaitCount(".track", 100);
      browser.awaitCount(".bar.running", 64);
      browser.await("#alerts", "99 hosts do not answer");
      assertThat(
              browser.script(
                  "return document.querySelector('#timeline').getBoundingClientRect().bottom < innerHeight"))
          .isEqualTo(true);
      browser.follow("Hosts");
      browser.await(".pages", "100 hosts", "Next page");
      lab.on("a").out("jobctl cancel " + job);
    }
  }

  private static Shell withClock(Shell daemon, String offset) {
    Machine.needsPrograms("faketime");
    return daemon
        .with("LD_PRELOAD", daemon.out("faketime -m -f +0 printenv LD_PRELOAD").strip())
        .with("FAKETIME", offset)
        .with("FAKETIME_DONT_FAKE_MONOTONIC", 1)
        .with("FAKETIME_FORCE_MONOTONIC_FIX", 0);
  }
}
