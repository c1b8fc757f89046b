package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hosts as sites set them up. Each mock is in namespaces of one daemon's own. */
class SiteIT {
  private static final String AS_STRANGER = "setpriv --reuid=54321 --regid=54321 --clear-groups ";

  /**
   * Runs the host's daemon after some commands, in the namespaces that the options of unshare make.
   */
  private static void prepare(Lab.Host host, String namespaces, String commands) {
    Machine.needsRoot();
    host.shell =
        host.shell.through("unshare", namespaces, "sh", "-ec", commands + "; exec \"$@\"", "sh");
  }

  /** Returns a shell whose commands can use a copy of the product as any user. */
  private static Shell forAnyUser(Lab lab) {
    Machine.needsRoot();
    Machine.needsPrograms("setpriv");
    lab.on("a").out("cp -a " + Shell.DIST + " dist; chmod -R a+rX ..; mkdir -m 777 own");
    return lab.on("work/own")
        .with("PATH", lab.work + "/dist/bin:/usr/bin:/bin")
        .with("JOBD_JAVA_OPTS", "-Djobd.warmUpJobs=0");
  }

  @Test
  void theSitesJavaOptionsAndTheJvmsWarningsStayOutOfTheWay() {
    try (Lab lab = new Lab("", "")) {
      Shell shell =
          lab.on("a")
              .with("JAVA_TOOL_OPTIONS", "-XX:+UseG1GC")
              .with("JDK_JAVA_OPTIONS", "-XX:+UseParallelGC")
              .with("_JAVA_OPTIONS", "-Xms512m");
      Shell.Outcome init =
          shell
              .with("JOBD_JAVA_OPTS", "-Xmx64m -Xmn128m")
              .run("jobd init --dir ../a --name a --listen 127.0.0.1:" + Lab.freePort());
      assertThat(init.out()).startsWith("a 127.0.0.1:").hasLineCount(1);
      assertThat(init.err()).contains("[warning]");
      assertThat(
              shell.out(
                  "jobd start --dir ../a; trap 'jobd stop --dir ../a' EXIT; jsh -H a printenv _JAVA_OPTIONS"))
          .isEqualTo("-Xms512m\n");
    }
  }

  @Test
  void aFailedStartShowsItsCause() {
    try (Lab lab = new Lab("a", "")) {
      Shell shell = lab.on("a");
      shell.out("cp -a " + Shell.DIST + " dist; rm dist/lib/libjnidispatch.so");
      assertThat(shell.run("dist/bin/jobd start --dir ../a").err())
          .contains("Could not find JNA native support", "jobd.log")
          .hasLineCount(1);
    }
  }

  /** The kernel lets only root change several sessions' shares at once. */
  @Test
  void aUserWithNoPasswdEntryRunsJobsAndEachNiceOneLosesItsShare() {
    Machine.needs(Files.exists(Path.of("/proc/self/autogroup")), "a kernel with autogroups");
    try (Lab lab = new Lab("", "")) {
      Shell shell = forAnyUser(lab);
      lab.write(
          "script",
          """
          set -e; cd own
          jobd init --dir . --name a --listen 127.0.0.1:$PORT >/dev/null
          echo 'slots = 6, types.link.nice = 7' >>jobd.conf
          jobd start --dir .; trap 'jobd stop --now --dir .' EXIT
          until_nice() { jsh -H a -t $1 -c "until grep -q 'nice $2$' /proc/self/autogroup; do sleep 0.05; done; echo >>met$2; until [ \\$(wc -l <met$2) = 6 ]; do sleep 0.05; done; nice"; }
          for n in 1 2 3 4 5 6; do until_nice link 7 & done; wait
          for n in 1 2 3 4 5 6; do until_nice gcc 0 & done; wait
          """);
      assertThat(
              shell
                  .with("PORT", Lab.freePort())
                  .out("chmod a+r script; " + AS_STRANGER + "bash script"))
          .isEqualTo("7\n".repeat(6) + "0\n".repeat(6));
    }
  }

  /** One lab has all the mocks that do not get in each other's way. */
  @Test
  void aHardenedHostRunsJobsAndSaysWhatItCannotDo() {
    Machine.needsPrograms("curl");
    int port = Lab.freePort();
    try (Lab lab = new Lab("ab", "scavenge.idle-for = 1s\nhttp = \"127.0.0.1:" + port + "\"")) {
      Lab.Host a = lab.host("a");
      lab.write("hosts", "127.0.0.1 localhost\n127.0.1.1 eagle.lab.example eagle\n");
      a.trust(a.line + lab.host("b").line.replace("127.0.0.1", "[::1]"));
      a.shell =
          a.shell
              .with("XDG_CACHE_HOME", "/mnt")
              .with(
                  "JOBD_JAVA_OPTS",
                  "-Djobd.warmUpJobs=0 -Djava.net.preferIPv4Stack=true -Djava.io.tmpdir=/mnt");
      prepare(
          a,
          "-mu",
          "mount -t tmpfs -o noexec,ro tmpfs /mnt; mount -t tmpfs tmpfs /proc/1; mount -t tmpfs tmpfs /sys; mkdir /sys/power; echo freeze mem >/sys/power/state; hostname eagle; mount --bind "
              + lab.work
              + "/hosts /etc/hosts");
      a.start();
      a.await("a", "owner-active");
      Shell shell = lab.on("a");
      Wait.until(
          "doctor has all the notes",
          () ->
              List.of("hidepid", "set owner-active", "may suspend", "IPv6").stream()
                  .allMatch(shell.run("jobctl doctor").out()::contains));
      assertThat(a.log()).contains("hidepid", "may suspend");

      String scrape =
          "curl -s --noproxy '*' -o /dev/null -w '%{http_code} ' http://127.0.0.1:"
              + port
              + "/metrics -H Host:";
      assertThat(shell.words(scrape + "eagle.lab.example; " + scrape + "eagle.other.example"))
          .containsExactly("200", "403");

      Shell bare = shell.with("XDG_RUNTIME_DIR", "/run/user/54321");
      assertThat(bare.out("env -u SHELL jsh --rsh a 'echo $SHELL ${XDG_RUNTIME_DIR-none}'"))
          .isEqualTo(shell.out("echo $(getent passwd root | cut -d: -f7) none"));
      assertThat(shell.with("XDG_RUNTIME_DIR", "/tmp").out("jsh -H a printenv XDG_RUNTIME_DIR"))
          .isEqualTo("/tmp\n");
    }
  }

  /** The sysctl belongs to the pid namespace. */
  @ParameterizedTest
  @CsvSource({"1, 0, ''", "2, 126, vm.memfd_noexec is 2"})
  void aScriptRunsWhereMemoryFilesAreNotExecutableByDefault(int level, int status, String note) {
    Machine.needsRoot();
    Machine.needs(Files.exists(Path.of("/proc/sys/vm/memfd_noexec")), "Linux 6.3");
    try (Lab lab = new Lab("a", "")) {
      lab.write("job", "#!/bin/sh\ntrue\n");
      lab.write(
          "script",
          "echo "
              + level
              + " >/proc/sys/vm/memfd_noexec; jobd start --dir ../a; jobctl wait $(jobctl submit -o /dev/null job); echo $?; jobctl doctor; jobd stop --dir ../a");
      assertThat(lab.on("a").out("unshare -p -f --mount-proc sh script"))
          .startsWith(status + "\n")
          .contains(note);
    }
  }

  /** The mock of the control group is a file over this one process's own, which exec keeps. */
  @ParameterizedTest
  @CsvSource({
    "session-3.scope, yes, yes, scope",
    "session-3.scope, yes, no, enable-linger",
    "session-3.scope, no, no, ''",
    "user@54321.service/app.slice/terminal.scope, no, no, enable-linger",
    "user@54321.service/app.slice/terminal.scope, yes, yes, ''"
  })
  void aDaemonLeavesASessionThatLogindWouldKillOrSaysThatItCannot(
      String group, String kills, String lingers, String said) {
    try (Lab lab = new Lab("", "")) {
      Shell shell = forAnyUser(lab);
      lab.write("cgroup", "0::/user.slice/user-54321.slice/" + group + "\n");
      lab.write(
          "dist/bin/loginctl",
          "#!/bin/sh\ncase $* in *KillUserProcesses) echo "
              + kills
              + ";; *Linger\\ 54321) echo "
              + lingers
              + ";; esac\n");
      lab.write(
          "dist/bin/systemd-run",
          "#!/bin/sh\n[ \"$1 $2\" = '--user --scope' ] && echo scope >"
              + lab.work
              + "/own/said\nshift 5; exec \"$@\"\n");
      String output =
          shell.out(
              "chmod a+rx cgroup dist/bin/*; trap 'jobd stop --dir own' EXIT; unshare -m sh -c 'mount --bind cgroup /proc/$$/cgroup; exec "
                  + AS_STRANGER
                  + "jobd start --dir own' 2>&1");
      assertThat(output + lab.read("own/said")).contains(said).hasLineCount(said.isEmpty() ? 0 : 1);
    }
  }

  @Test
  void aSystemDaemonWarnsThatLogindDeletesSharedMemory() {
    Machine.needsRoot();
    try (Lab lab = new Lab("a", "", "a")) {
      Disk.write(
          lab.root.resolve("dist/bin/loginctl"),
          "#!/bin/sh\n[ $3 = --property=RemoveIPC ] && echo yes\n");
      lab.on("a").out("chmod a+rx ../dist/bin/loginctl");
      lab.up();
      Wait.until("it warns", () -> lab.host("a").log().contains("RemoveIPC=no"));
    }
  }

  @Test
  void leasesAndTimeLimitsRunOutWhileAHostSleeps() {
    Machine.needsPrograms("gcc");
    try (Lab lab = new Lab("ab", "slots = 2\nlost-after = 10m")) {
      Shell shell = lab.on("a");
      shell.out(
          "gcc -shared -fPIC -o ../suspend.so "
              + Path.of("src/test/resources/suspend.c").toAbsolutePath()
              + "; truncate -s 5000 slept");
      Lab.Host b = lab.host("b");
      b.shell =
          b.shell
              .with("LD_PRELOAD", lab.root.resolve("suspend.so"))
              .with("SLEPT", lab.work.resolve("slept"));
      lab.up();
      String limited =
          shell.out(
              "jobctl submit -o /dev/null -H b --time 1h 'echo $$ >limited; exec sleep 1000'");
      shell.start("jsh -H b -c 'echo $$ >leased; exec sleep 1000'");
      long leased = lab.pidIn("leased");
      lab.pidIn("limited");

      Processes.signal("STOP", b.jvm());
      shell.out("truncate -s +7200 slept");
      Wait.untilGone(leased);
      Processes.signal("CONT", b.jvm());
      assertThat(shell.run("jobctl wait " + limited).status()).isEqualTo(124);
      assertThat(lab.awaitUp().on("a").out("jsh -H b echo awake")).isEqualTo("awake\n");
    }
  }
}
