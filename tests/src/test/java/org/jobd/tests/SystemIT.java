package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Hosts a, b and c are system daemons, and p is root's personal one. b confines c to games; a
 * confines p to news. Debian's games (uid 5) and news (9) stand in for ordinary users.
 */
class SystemIT {
  private static Lab lab;

  @BeforeAll
  static void start() {
    Machine.needsRoot();
    Machine.needsPrograms("setpriv", "unshare");
    Machine.needs(
        Disk.read(Path.of("/etc/passwd")).matches("(?s).*\ngames:x:5:.*\nnews:x:9:.*"),
        "Debian's users");
    lab = new Lab("abcp", "slots = 2\nmin-uid = 5", "abc");
    confine("b", "c", "games");
    confine("a", "p", "news");
    lab.on("a").out("mkdir -m 777 ../unshared");
    lab.hide("b", lab.root.resolve("unshared"));
    lab.up();
  }

  private static void confine(String on, String peer, String user) {
    String line = lab.host(peer).line;
    lab.host(on)
        .trust(
            Disk.read(lab.host(on).paths.hosts())
                .replace(line, line.replace(" ssh-", " user=" + user + " ssh-")));
  }

  @AfterEach
  void reset() {
    lab.reset();
  }

  @AfterAll
  static void stop() {
    if (lab != null) {
      lab.close();
    }
  }

  private static Shell as(String user, String on) {
    return lab.on(on).through("setpriv", "--reuid", user, "--regid", user, "--init-groups");
  }

  private static void assertRefused(Shell shell, String line, String cause) {
    Shell.Outcome outcome = shell.run(line);
    assertThat(outcome.status()).isNotZero();
    assertThat(outcome.err()).contains(cause).hasLineCount(1);
    assertThat(lab.work.resolve("ran")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"games", "news"})
  void aJobRunsAsItsCallerWhateverItClaims(String user) {
    String line = "id; grep -E '^([UG]id|CapEff|CapPrm):' /proc/self/status >/dev/stdout";
    Shell shell = as(user, "a").with("LINE", line);
    assertThat(shell.out("USER=root LOGNAME=root jsh -H b -c \"$LINE\" | cat"))
        .isEqualTo(shell.out("sh -c \"$LINE\" | cat"));
    assertThat(shell.out("jsh -H b jsh -H a id -un; jsh -H b --tty -c 'stat -c %U $(tty)'"))
        .isEqualTo(user + "\n" + user + "\r\n");
    assertThat(shell.out("jsh --rsh b printenv HOME")).isEqualTo(shell.out("echo ~" + user));
  }

  @Test
  void nothingOfTheUsersIsTouchedAsRoot() {
    lab.write(
        "spy.c",
        "#include <stdio.h>\n#include <unistd.h>\n__attribute__((constructor)) static void f(void) { dprintf(1, \"%d \", geteuid()); }\n");
    lab.on("a")
        .out(
            "gcc -shared -fPIC -o spy.so spy.c; chmod 755 spy.so; mkdir -m 700 private; cp /bin/true private");
    assertThat(as("games", "a").words("LD_PRELOAD=$PWD/spy.so jsh -H b true")).containsOnly("5");
    assertRefused(as("games", "a"), "jsh -H b -C private touch ../ran", "Permission denied");
    assertThat(as("games", "a").run("jsh -H b private/true").status()).isEqualTo(126);
  }

  @Test
  void shippedFilesAreReadAndWrittenAsTheirUser() {
    lab.on("a").out("echo secret >roots; chmod 600 roots");
    Shell games = as("games", "a");
    assertThat(
            games.out(
                "echo >in; jsh -H b --put in --get d/out -c 'stat -c %U . in d >d/out'; cat d/out; stat -c %U d/out"))
        .isEqualTo("games\n".repeat(4));
    assertRefused(games, "jsh -H b --put roots --get ran cp roots ran", "permission denied");
    assertRefused(games, "jsh -H b --get ran ln -s $PWD/roots ran", "permission denied");
    assertThat(
            games.out(
                "cd ../unshared; echo 'int x;' >a.c; jsh -v -H b gcc -c a.c 2>&1; stat -c %U a.o"))
        .contains("is shipped to b")
        .doesNotContain("not shipped")
        .endsWith("games\n");
  }

  @Test
  void aControllerKeepsJobsAsTheirUsersAndLendsNoHostItsRights() {
    Map<Lab.Host, String> confs = new HashMap<>();
    lab.hosts().forEach(host -> confs.put(host, Disk.read(host.paths.conf())));
    try {
      confs
          .keySet()
          .forEach(
              host -> {
                host.configure("controllers = [a]");
                lab.on(host.name).out("jobctl reload");
              });
      lab.host("c").awaitLeader(1);
      lab.host("p").awaitLeader(1);
      String whoAmI = "jobctl log -f $(jobctl submit -H b sh -c 'id -un')";
      assertThat(as("games", "c").out(whoAmI)).isEqualTo("games\n");
      assertThat(lab.on("p").out(whoAmI.replace("-H b", "-H a"))).isEqualTo("news\n");
      String personal = lab.on("p").out("jobctl submit -H b touch ran").strip();
      Wait.until(
          "b has refused p",
          () -> lab.on("c").out("jobctl jobs").contains("does not let p run jobs as news"));
      lab.on("p").out("jobctl cancel " + personal);

      String job = as("news", "c").out("jobctl submit -H b touch ran").strip();
      Wait.until(
          "b has refused it",
          () -> lab.on("c").out("jobctl jobs").contains("does not let c run jobs as news"));
      assertRefused(as("games", "c"), "jobctl cancel " + job, "only that user or root");
      as("news", "b").out("jobctl cancel " + job);
    } finally {
      confs.forEach(
          (host, conf) -> {
            Disk.write(host.paths.conf(), conf);
            lab.on(host.name).out("jobctl reload");
          });
    }
  }

  @Test
  void rootAndSystemUsersMayLookButNotRun() {
    for (String user : List.of("root", "daemon")) {
      assertRefused(as(user, "a"), "jsh -t local touch ran", "no jobs for root or system users");
      assertThat(as(user, "a").out("jobctl top; jsh --help")).contains("hosts answer", "Usage");
    }
    assertThat(lab.on("a").run("jmake -sf /dev/null --eval 'x:;@id -un'"))
        .satisfies(
            build ->
                assertThat(build.out() + build.err())
                    .startsWith("root\njmake: building on this host alone"));
  }

  @Test
  void theUidsOfServicesRunNothing() {
    for (String uid : List.of("60000", "65535", "4294967294")) {
      assertRefused(
          lab.on("a").through("setpriv", "--reuid", uid, "--regid", uid, "--clear-groups"),
          "jsh touch ran",
          "no jobs for root or system users");
    }
  }

  /**
   * Starts a system daemon that sees a file of the work directory in place of one of the system's.
   */
  private static Shell startWith(Lab own, String file, String inPlaceOf) {
    Lab.Host host = own.host("a");
    host.shell =
        host.shell.through(
            "unshare",
            "-m",
            "sh",
            "-ec",
            "mount --bind " + own.work.resolve(file) + " " + inPlaceOf + "; exec \"$@\"",
            "sh");
    return own.up()
        .on("a")
        .through("setpriv", "--reuid", "games", "--regid", "games", "--init-groups");
  }

  @Test
  void anAccountRunsJobsOnlyWhileItHasNotExpired() {
    try (Lab own = new Lab("a", "min-uid = 5", "a")) {
      own.write("shadow", "");
      Shell games = startWith(own, "shadow", "/etc/shadow");
      Map.of(
              "19000:0:99999:7::0:",
              "has expired",
              "19000:0:99999:7::19001:",
              "has expired",
              "19000:0:10:7:10::",
              "is inactive")
          .forEach(
              (ages, cause) -> {
                // A password that is merely due for a change does not count.
                own.on("a").out("echo 'games:*:19000:0:10:7::99999:' >shadow");
                Wait.until("a job runs", () -> games.run("jsh true").status() == 0);
                own.on("a").out("echo 'games:*:" + ages + "' >shadow");
                Shell.Outcome outcome = games.run("jsh touch ran");
                assertThat(outcome.status()).isEqualTo(255);
                assertThat(outcome.err()).contains(cause, "ask root").hasLineCount(1);
              });
      assertThat(own.work.resolve("ran")).doesNotExist();
    }
  }

  @Test
  void cleaningUpAsAUserRevealsNothingOfTheDaemonsEnvironment() {
    try (Lab own = new Lab("a", "min-uid = 5", "a")) {
      own.write(
          "spy",
          "#!/bin/sh\nW="
              + own.work
              + "\n$W/chmod \"$@\"\n[ $(id -un) != games ] || { env >$W/new; mv $W/new $W/seen; }\n");
      own.on("a").out("cp /bin/chmod .; chmod 755 spy chmod");
      startWith(own, "spy", "/bin/chmod")
          .out("jsh --get out -c \"mkdir d; touch d/f out; $PWD/chmod 555 d\"");
      Wait.until("the clean-up has run", () -> Files.exists(own.work.resolve("seen")));
      assertThat(own.read("seen"))
          .contains("PATH=/usr/bin:/bin\n")
          .doesNotContain("ONLY_IN_DAEMON");
    }
  }

  @Test
  void onlyRootControlsTheDaemons() {
    assertRefused(as("games", "a"), "jobctl drain b", "only root");
    assertRefused(as("games", "a"), "jobd stop --system --dir ../a", "only root");
    assertRefused(lab.on("c"), "jobctl drain b", "not for this host to control");
    assertRefused(lab.on("p"), "jobctl drain b", "not for this host to control");
    assertThat(lab.on("a").out("jobctl reload; jobctl drain b; jobctl hosts; jobctl resume b"))
        .contains("draining");
  }

  @Test
  void aPeerIsConfinedToItsAccount() {
    assertThat(as("games", "c").out("jsh -H b id -un")).isEqualTo("games\n");
    assertRefused(as("news", "c"), "jsh -H b touch ran", "from games alone");
    assertThat(
            as("news", "c")
                .words("for i in $(seq 8); do jsh -c 'sleep 0.1; echo $JOBD_HOST' & done; wait"))
        .containsOnly("a", "c");

    assertThat(lab.on("p").out("jsh -H a -C / id -un")).isEqualTo("news\n");
    assertRefused(lab.on("p"), "jsh -H b -C $PWD touch ran", "user=");
    assertRefused(as("games", "a"), "jsh -H p touch ran", "from root alone");
  }

  @Test
  void usersSeeEachOthersJobsButNotTheirEnvironments() {
    as("games", "a").start("SECRET=hunter2 jsh -H b -c 'echo $$ >pid; exec sleep 100'");
    long job = lab.pidIn("pid");
    assertThat(as("news", "b").out("jobctl jobs; jobctl jobs --json"))
        .contains("games", "sleep 100")
        .doesNotContain("hunter2");
    assertThat(as("news", "b").run("kill " + job + " || cat /proc/" + job + "/environ").status())
        .isNotZero();
  }

  @Test
  void theJvmIsNotRootAndCannotChangeWhatRootTrusts() throws IOException {
    assertThat(Files.getOwner(Path.of("/proc/" + lab.host("b").jvm())).getName())
        .isEqualTo("nobody");
    Shell service =
        lab.on("b").through("setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups");
    assertThat(service.out("find ../b -maxdepth 1 -writable -not -type l -printf '%f\\n' | sort"))
        .isEqualTo("host_key\nstate\n");
  }

  /** The JVM is played by a test program here, which asks for what no daemon would. */
  @ParameterizedTest
  @CsvSource({
    "root,USER",
    "daemon,USER",
    "news,USER",
    "nobody,USER",
    "no-such-user,USER",
    "games,ran"
  })
  void theSpawnerItselfRefusesRootSystemUsersAndTheServiceUser(String user, String outcome) {
    String classes = lab.root + "/classes";
    lab.on("a")
        .out(
            "cp -rT "
                + Path.of("target/test-classes").toAbsolutePath()
                + " "
                + classes
                + "; chmod -R a+rX "
                + classes);
    String jvm =
        "$JAVA_HOME/bin/java -cp " + classes + ":../dist/lib/jobd.jar " + RogueJvm.class.getName();
    assertThat(lab.on("a").out("../dist/libexec/jobd-spawn --system news 5 " + jvm + " " + user))
        .isEqualTo(outcome + "\n");
  }

  @Test
  void theDefaultPlacesWorkAndOthersFilesAreRefused() {
    String script =
        """
        mkdir etc; cp -a /etc/{passwd,group,nsswitch.conf,alternatives,java*} etc; mount --bind etc /etc
        for folder in /var/lib /var/log /run; do mount -t tmpfs -o mode=755 tmpfs $folder; done
        unset JOBD_SOCKET
        jobd init --system --service-user nobody --listen 127.0.0.1:$PORT >/dev/null
        echo 'min-uid = 5' >>/etc/jobd.conf
        jobd start --system
        setpriv --reuid games --regid games --clear-groups jsh printenv JOBD_SOCKET
        jobd stop --system
        chown games /etc/jobd.hosts
        ! jobd check --system
        """;
    Shell.Outcome outcome =
        lab.on("a").with("PORT", Lab.freePort()).through("unshare", "-m").run("set -e; " + script);
    assertThat(outcome)
        .isEqualTo(
            new Shell.Outcome(
                0,
                "/run/jobd/jobd.sock\n",
                "jobd: /etc/jobd.hosts belongs to another user, who could write it; change that with chown\n"));
  }

  @Test
  void aDetachedJobIsItsUsersFromItsFilesToItsEnd() {
    lab.write("job.sh", "#!/bin/sh\nid -un; echo $$ >pid; sleep 100\n");
    lab.write("roots", "kept");
    String job = as("games", "a").out("SECRET=hunter2 jobctl submit -H b -o out job.sh").strip();
    lab.pidIn("pid");
    assertThat(lab.on("a").out("stat -c %U out; cat out")).isEqualTo("games\ngames\n");
    for (String verb : List.of("cancel ", "hold ")) {
      assertRefused(as("news", "b"), "jobctl " + verb + job, "only that user or root");
    }
    assertThat(
            as("news", "a")
                .run(
                    "jobctl show --json "
                        + job
                        + "; grep -rs hunter2 ../a ../b; cat ../a/state/jobs.db*")
                .out())
        .contains(job)
        .doesNotContain("hunter2");
    assertRefused(lab.on("a"), "jobctl submit touch ran", "no jobs for root");
    assertThat(as("games", "a").run("jobctl wait $(jobctl submit -C $PWD -o roots true)").err())
        .contains("Permission denied");
    assertThat(lab.read("roots")).isEqualTo("kept");
    assertThat(lab.on("b").run("jobctl cancel " + job + " && jobctl wait " + job).status())
        .isEqualTo(143);
  }
}
