package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code jobd up}, against real OpenSSH servers and a real Slurm. */
class UpIT {
  private static final String BURST =
      "for i in $(seq 12); do jsh -c 'echo $JOBD_HOST >>met; until [ $(sort -u met | wc -l) -ge %d ]; do sleep 0.05; done' & done; wait; sort -u met; rm met";

  private final Lab lab = new Lab("", "");
  private Shell shell = lab.on("up").with("UP", "--dir=" + lab.root.resolve("up"));

  @AfterEach
  void stop() {
    lab.close();
  }

  private List<String> hosts() {
    return shell
        .json("jobctl hosts --json")
        .valueStream()
        .skip(1)
        .map(host -> host.get("name").asText() + " " + host.get("state").asText())
        .toList();
  }

  private String leftOver() {
    return shell.out(
        "pgrep -af '^[^ ]*(java|jobd-spawn|bash) .*(jobd-slurm|--dir.*"
            + lab.root.getFileName()
            + ")' | grep -v pgrep; ls -d /tmp/jobd-slurm.* ../up/state/joined 2>/dev/null; true");
  }

  @Test
  void sshHostsJoinOneByOneAndEachFailureGetsALine() throws IOException {
    int port = Lab.freePort();
    try (Rival sshd = Rival.sshd(lab, 5);
        ServerSocket taken = new ServerSocket(port, 1, InetAddress.getByName("127.0.0.6"))) {
      lab.write(
          "bin/ssh",
          "#!/bin/bash\n[[ $* == -T*host4* ]] && set -- \"${@:1:$#-1}\" \"PATH=$PWD/arm:$PATH ${!#}\"\nexec /usr/bin/"
              + sshd.ssh()
              + " \"$@\"\n");
      lab.write("arm/uname", "#!/bin/sh\n[ $1 = -m ] && echo armv5 || echo Linux\n");
      Path config = sshd.directory().resolve("ssh_config");
      Disk.write(
          config,
          "Host host1\nRemoteCommand tmux attach\nExitOnForwardFailure yes\nLocalForward 127.0.0.6:"
              + port
              + " 127.0.0.1:1\nHost host3\nSetEnv JAVA_HOME=/nowhere\nHost closed\nHostName 127.0.0.99\n"
              + Disk.read(config));
      shell =
          shell
              .with("PATH", lab.work + "/bin:" + Shell.DIST + "/bin:/usr/bin:/bin")
              .with("P", taken.getLocalPort())
              .with("SSHD", shell.out("awk '$1 == \"Port\" { print $2 }' " + config).strip());
      try {
        Shell.Outcome first =
            shell.run("chmod +x bin/* arm/*; jobd up $UP --ssh host{1,3,4,5}:$P closed");
        assertThat(first.status()).isEqualTo(1);
        assertThat(first.err())
            .contains(
                "host3: it has no Java",
                "host4: its CPU is armv5",
                "host5: its port " + port + " is taken",
                "closed: ssh: connect")
            .hasLineCount(4);
        assertThat(hosts()).containsExactly("host1 up");

        String daemon = shell.out("jsh -H host1 -c 'ps -o ppid= $PPID'");
        shell.out("echo '# mine' >>../up/jobd.hosts; jobd up $UP --ssh root@host2:$P");
        assertThat(shell.words(BURST.formatted(3))).contains("host1", "host2");
        assertThat(shell.out("jsh -H host1 -c 'ps -o ppid= $PPID'"))
            .as("it was not restarted")
            .isEqualTo(daemon);
        assertThat(shell.out("jsh -H host1 -c 'jsh -H host2 -c \"readlink /proc/\\$PPID/exe\"'"))
            .startsWith(sshd.directory() + "/home/.local/share/jobd/");

        assertThat(shell.run("jobd up $UP --ssh host1:$SSHD nobody@host2").err())
            .contains("host1: its port", "host2: ")
            .hasLineCount(2);
        shell.out("jobd up $UP --ssh host1");
        assertThat(shell.out("jsh -H host1 -c 'ps -o ppid= $PPID'"))
            .as("mistakes changed nothing")
            .isEqualTo(daemon);

        assertThat(shell.run("jobd down $UP host2 host9").err())
            .contains("'host9' is not a host", "host1, host2");
        long dropped = Long.parseLong(shell.out("jsh -H host2 -c 'ps -o ppid= $PPID'").strip());
        shell.out("jobd down $UP host2");
        Wait.untilGone(dropped);
        assertThat(hosts()).containsExactly("host1 up");
        assertThat(sshd.directory().resolve("home/.local/share/jobd")).isNotEmptyDirectory();
        assertThat(shell.out("jsh -H host1 jobctl hosts"))
            .contains("host1")
            .doesNotContain("host2");

        shell.out("jobctl submit -H host1 'echo $$ >pid; exec sleep 1000'");
        long job = lab.pidIn("pid");
        shell.out("pkill -KILL -x java -P " + daemon.strip() + "; echo 'typo' >>../up/jobd.conf");
        Wait.untilGone(Long.parseLong(daemon.strip()));
        shell.out("jobd down $UP");
        Wait.untilGone(job);
      } finally {
        shell.out("jobd down $UP");
      }
      assertThat(leftOver() + shell.out("ls " + sshd.directory() + "/home/.local/state/jobd"))
          .isEmpty();
      assertThat(sshd.directory().resolve("home/.local/share/jobd")).doesNotExist();
      assertThat(Disk.read(lab.root.resolve("up/jobd.hosts")))
          .endsWith("# mine\n")
          .doesNotContain("host1");
    }
  }

  /** The copy that is sent asks for a version of the C library that does not exist. */
  @Test
  void aHostWithTooOldACLibraryIsNamedAndLeftClean() {
    try (Rival sshd = Rival.sshd(lab, 1)) {
      lab.write("bin/ssh", "#!/bin/sh\nexec /usr/bin/" + sshd.ssh() + " \"$@\"\n");
      shell = shell.with("PATH", lab.work + "/bin:/usr/bin:/bin");
      shell.out(
          "chmod +x bin/ssh; cp -a "
              + Shell.DIST
              + " dist; sed -i 's/GLIBC_2\\.34/GLIBC_9.99/' dist/libexec/jobd-spawn;"
              + " cp "
              + Shell.DIST
              + "/libexec/jobd-spawn good; sed -i \"s|.libexec/jobd-spawn|$PWD/good|\" dist/bin/jobd");
      try {
        assertThat(shell.run("dist/bin/jobd up $UP --ssh host1:" + Lab.freePort()).err())
            .contains("host1: it cannot run this jobd", "GLIBC_9.99", "oldest C library");
        Wait.until(
            "the copy has gone",
            () -> !Files.exists(sshd.directory().resolve("home/.local/share/jobd")));
      } finally {
        shell.out("dist/bin/jobd down $UP");
      }
    }
  }

  @Test
  void anInterruptedLoginSaysHowToGoOn() {
    Machine.needsPrograms("ssh");
    lab.write(
        "bin/ssh",
        "#!/bin/sh\nexec /usr/bin/ssh -F none -o ProxyCommand=\"sh -c 'touch asked; exec cat 3>&1 >/dev/null'\" \"$@\"\n");
    Shell.Started up =
        shell.start("chmod +x bin/ssh; PATH=$PWD/bin:$PATH exec jobd up $UP --ssh 127.0.0.2");
    Wait.until("ssh waits for an answer", () -> Files.exists(lab.work.resolve("asked")));
    // ssh ends last, or jobd might see that first, and go on to start this host's daemon.
    up.signal("INT");
    Shell.Outcome outcome = up.outcome();
    up.signalGroup("INT");
    assertThat(outcome.status()).isEqualTo(130);
    assertThat(outcome.err()).contains("interrupted", "`jobd down`");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--wai", "-vW", "--test-only", "--arr=1-2", "-Q"})
  void optionsWithWhichSbatchPrintsNoSingleIdAreRefused(String option) {
    // Should the refusal fail, no real Slurm is asked.
    lab.write("bin/sbatch", "#!/bin/sh\nexit 1\n");
    Shell.Outcome outcome =
        shell.run("chmod +x bin/*; PATH=$PWD/bin:$PATH jobd up $UP --slurm 1 -- " + option);
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).contains("leave out").hasLineCount(1);
  }

  /**
   * Several clusters need an accounting database, which the lab lacks. So wrappers make its one
   * cluster answer as "far" would, and note each command that was meant for another.
   */
  @Test
  void aJobIsFollowedInItsOwnClusterWhateverTheEnvironmentSays() {
    try (Rival slurm = Rival.slurm(lab, 1)) {
      String wrapper =
          """
          #!/bin/bash
          name=${0##*/}
          if [[ $name == sbatch ]]; then
            id=$(PATH=${PATH#*:} env -u SLURM_CLUSTERS sbatch "$@") && echo "$id;$SLURM_CLUSTERS"
            exit
          fi
          if [[ $1 == --clusters=far && ! $SLURM_CLUSTERS ]]; then
            shift
            [[ $name != squeue ]] || echo 'CLUSTER: far'
          else
            echo "$name $*" >>${0%/*}/../elsewhere
          fi
          PATH=${PATH#*:} exec $name "$@"
          """;
      List.of("sbatch", "squeue", "scancel", "scontrol")
          .forEach(name -> lab.write("bin/" + name, wrapper));
      lab.write("elsewhere", "");
      shell = shell.through(slurm.directory() + "/bin/slurm-lab-run");
      shell.out("chmod +x bin/*");
      Shell user =
          shell
              .with("PATH", lab.work + "/bin:" + shell.out("echo $PATH").strip())
              .with("SLURM_CLUSTERS", "far")
              .with("SQUEUE_PARTITION", "other")
              .with("SQUEUE_STATES", "FAILED")
              .with("SCANCEL_STATE", "PENDING")
              .with("SBATCH_WAIT", "1")
              .with("SBATCH_ARRAY_INX", "1-2");
      try {
        user.out("jobd up $UP --slurm 1");
        assertThat(hosts()).containsExactly("node1 up");
        assertThat(user.run("jobd up $UP --slurm 1").err()).contains("of cluster far is a part");
        shell.out("scancel --name=jobd");
        Wait.until(
            "the watcher removes the node",
            () -> hosts().isEmpty() && !Files.exists(lab.root.resolve("up/state/joined/slurm")));

        user.out("jobd up $UP --slurm 1 && jobd down $UP");
        assertThat(shell.out("squeue -h") + lab.read("elsewhere")).isEmpty();

        // With no cluster named, the id is a number alone, as it always was in version 0.1.0.
        shell.out("jobd up $UP --slurm 1");
        assertThat(shell.out("cat ../up/state/joined/slurm/id")).matches("[0-9]+");
        user.out("jobd down $UP");
        assertThat(shell.out("squeue -h")).isEmpty();
      } finally {
        user.out("jobd down $UP");
      }
      Wait.until("nothing is left", () -> leftOver().isEmpty());
    }
  }

  @Test
  void slurmsNodesOfferWhatWasGrantedDrainInTimeAndLeaveNothing() {
    try (Rival slurm = Rival.slurm(lab, 2)) {
      shell = shell.through(slurm.directory() + "/bin/slurm-lab-run");
      try {
        assertThat(shell.run("jobd up $UP --slurm 2 -- --partition=none").err())
            .contains("Slurm refused", "partition")
            .hasLineCount(1);

        shell.out("jobd up $UP --slurm 2 -- -c 3 --mem 500M --time 1");
        assertThat(shell.json("jobctl hosts --json").valueStream().skip(1))
            .hasSize(2)
            .allMatch(
                node ->
                    node.get("slots").asInt() == 3
                        && node.get("memory_total_bytes").asLong() == 500L << 20);
        assertThat(shell.words(BURST.formatted(3))).contains("node1", "node2");
        shell.out("jobctl submit -H node2 'echo $$ >pid; exec sleep 1000'");
        long job = lab.pidIn("pid");
        Wait.until(
            "the nodes drain", () -> hosts().equals(List.of("node1 draining", "node2 draining")));
        shell.out("scancel --name=jobd");
        Wait.until("the nodes have left", () -> hosts().isEmpty());
        Wait.untilGone(job);

        assertThat(shell.run("jobd up $UP --slurm 1 -- -p none").status()).isEqualTo(1);
        assertThat(hosts()).as("the daemon of the first run is left alone").isEmpty();

        shell.out("echo node1 127.0.0.1:1 >>../up/jobd.hosts; jobd up $UP --slurm 1 -- -w node1");
        assertThat(hosts()).contains("node1-slurm up");
      } finally {
        shell.out("jobd down $UP");
      }
      assertThat(shell.out("squeue -h")).isEmpty();
      Wait.until("nothing is left", () -> leftOver().isEmpty());
    }
  }
}
