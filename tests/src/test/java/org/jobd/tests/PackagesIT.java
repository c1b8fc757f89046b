package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each way to install, away from the checkout: install, start, run a job. */
class PackagesIT {
  private static final Path TARGET = Path.of("../target").toAbsolutePath().normalize();
  private static final String AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups ";
  private static final String TRY =
      "jobd start; trap 'jobd stop --now' EXIT; jsh echo ran; jobctl wait $(jobctl submit -o /dev/null true); ";

  private final Path home = Disk.scratch();
  private final Shell shell =
      new Shell(home, home)
          .with("PATH", System.getenv("PATH").replace(System.getProperty("dist") + "/bin:", ""))
          .with("TARGET", TARGET);

  @AfterEach
  void clear() {
    shell.killAll();
    Disk.remove(home);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theTarballRunsAnywhereAndQuietly(boolean onJdk25) {
    Machine.needs(!onJdk25 || System.getenv("JDK_25") != null, "JDK_25 to name such a JDK");
    Machine.needsPrograms("man");
    String java = onJdk25 ? System.getenv("JDK_25") : System.getProperty("java.home");
    Shell user = shell.with("JAVA_HOME", java).with("PATH", home + "/a b/bin:/usr/bin:/bin");
    assertThat(
            user.run(
                "set -e; tar xf $TARGET/jobd-*.tar.gz; mv jobd-* 'a b'; "
                    + TRY
                    + "echo 'int x;' >x.c; jmake -s x.o; grep -i warn .local/state/jobd/*/jobd.log || true"))
        .isEqualTo(new Shell.Outcome(0, "ran\n", ""));
    assertThat(user.run("man --warnings -l 'a b'/share/man/man1/*"))
        .satisfies(
            pages ->
                assertThat(pages.out())
                    .contains("--put FILE", "--preemptible", "--slurm", "JMAKE_TRACE")
                    .doesNotContain("enlist"))
        .extracting(Shell.Outcome::err)
        .isEqualTo("");
    assertThat(
            user.words(
                ". 'a b'/share/bash-completion/completions/jobctl; COMP_WORDS=(jobctl submit --pre) COMP_CWORD=2 COMP_LINE='jobctl submit --pre'; _complete_jobctl; echo $COMPREPLY"))
        .containsExactly("--preemptible");
    String complete =
        ". 'a b'/share/bash-completion/completions/jsh; try() { COMP_WORDS=(jsh \"$@\") COMP_CWORD=$# COMPREPLY=(); _complete_jsh_line; echo ${COMPREPLY-files}; }; ";
    assertThat(user.words(complete + "try -v --pu; try -H b jobct; try --put x.; try gcc --pu"))
        .containsExactly("--put", "jobctl", "files", "files");
  }

  /**
   * dpkg works on overlays that only this test sees. With no systemd here, the unit's command is
   * run, and ended as its KillMode says.
   */
  @Test
  void theDebServesEveryUserAndADetachedJobOutlivesARestart() {
    Machine.needsRoot();
    Machine.needsPrograms("dpkg", "unshare", "setpriv", "systemd-analyze", "useradd");
    Disk.write(
        home.resolve("script"),
        """
        set -eu
        mount -t tmpfs tmpfs $HOME/layers
        for tree in etc usr var; do
          mkdir $HOME/layers/$tree{,.work}
          mount -t overlay -o lowerdir=/$tree,upperdir=$HOME/layers/$tree,workdir=$HOME/layers/$tree.work overlay /$tree
        done
        mount -t tmpfs -o mode=755 tmpfs /run
        ip link set lo up
        unset JAVA_HOME
        useradd --no-create-home builder
        dpkg -i $TARGET/jobd_*.deb >&2
        systemd-analyze verify /lib/systemd/system/jobd.service
        grep -x KillMode=process /lib/systemd/system/jobd.service
        start() {
          $(sed -n s/^ExecStart=//p /lib/systemd/system/jobd.service) & main=$!
          until jobctl slots >/dev/null 2>&1; do kill -0 $main; sleep 0.05; done
        }
        start
        ps -o user= -p $(pgrep -P $main java)
        cd $(mktemp -d -p $HOME) && chmod 777 .
        as_builder() { setpriv --reuid=builder --regid=builder --clear-groups "$@"; }
        as_builder jsh id -un
        job=$(as_builder jobctl submit 'touch began; until [ -e go ]; do sleep 0.05; done')
        until [ -e began ]; do sleep 0.05; done
        kill $main && wait $main
        echo 'slots = 3' >>/etc/jobd.conf
        dpkg -i $TARGET/jobd_*.deb >&2
        start
        touch go
        jobctl wait $job
        jobctl slots --total
        dpkg --remove jobd >&2
        wait $main
        mkdir -p /run/systemd/system
        printf '#!/bin/sh\\ncase $* in *is-enabled*) echo enabled;; *start*) echo "$*" >>/run/asked;; esac\\n' >/usr/bin/systemctl
        rm -f /usr/sbin/policy-rc.d
        dpkg -i $TARGET/jobd_*.deb >&2
        grep -oE '[a-z-]*start' /run/asked
        dpkg --purge jobd >&2
        ls -d /etc/jobd* /var/lib/jobd /usr/bin/jsh 2>/dev/null || echo gone
        """);
    assertThat(shell.words("mkdir layers; unshare -m -n bash script"))
        .containsExactly("KillMode=process", "jobd", "builder", "3", "restart", "gone");
  }

  /** It installs what is committed. Maven works offline, from what this build has fetched. */
  @Test
  void anOrdinaryUserInstallsFromAClone() {
    Machine.needsRoot();
    Machine.needsPrograms("git", "mvn", "setpriv");
    Machine.needs(Files.exists(Path.of("../.git")), "a git checkout");
    Disk.write(
        home.resolve("script"),
        "set -e; git clone -q file://$HOME/jobd.git; jobd/install >&2; rm -rf jobd; PATH=~/.local/bin:$PATH; "
            + TRY
            + "jsh id -un; test -s ~/.local/share/man/man1/jsh.1");
    shell
        .with("REPOSITORY", System.getProperty("repository"))
        .out(
            "git clone -q --bare --no-hardlinks $TARGET/.. jobd.git; mkdir .m2; cp -R \"$REPOSITORY\" .m2/repository; chown -R 65534 .");
    Path settings = Path.of(System.getProperty("user.home"), ".m2/settings.xml");
    // A repository's id is remembered beside each artifact, so the mirrors must stay as they are.
    Disk.write(
        home.resolve(".m2/settings.xml"),
        Files.exists(settings)
            ? Disk.read(settings).replaceAll("(?s)<localRepository>.*</localRepository>", "")
            : "<settings/>");
    Disk.write(home.resolve(".mavenrc"), "MAVEN_OPTS=-Duser.home=$HOME\nset -- --offline \"$@\"\n");
    assertThat(shell.words(AS_NOBODY + "bash script")).containsExactly("ran", "nobody");
  }
}
