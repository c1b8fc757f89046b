package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;

/**
 * System daemons whose jobs belong to an ordinary user. Hosts b and c have neither the work
 * directory nor gcc, and host a has no slots, so every job that can leave it does.
 */
final class ViewLab implements AutoCloseable {
  /** Every name with its kind, mode, link count, link target and content. */
  private static final String TREE =
      "find . -mindepth 1 \\( -type d -printf '%p %y %m\\n' -o -printf '%p %y %m %n %l\\n' \\) | sort;"
          + " find . -type f -print0 | sort -z | xargs -r0 cksum";

  /** The machine's own /dev/fuse may be for root alone. */
  private static final String OPEN_FUSE =
      "mount -t tmpfs tmpfs /mnt; mknod -m 666 /mnt/fuse c 10 229; mount --bind /mnt/fuse /dev/fuse";

  /** All that a command line has left. */
  record Result(Shell.Outcome outcome, String tree) {}

  final Lab lab;
  final Shell root;
  final Shell user;

  ViewLab(String conf) {
    Machine.needsRoot();
    Machine.needsPrograms("unshare", "setpriv");
    lab = new Lab("abc", "slots = 4\nlost-after = 3s\nmin-uid = 5\n" + conf, "abc");
    lab.host("a").configure("slots = 0");
    for (String name : List.of("b", "c")) {
      lab.hide(name, lab.work, Path.of("/usr/lib/gcc"), Path.of("/usr/include"));
      lab.host(name).shell =
          lab.host(name).shell.through("sh", "-ec", OPEN_FUSE + "; exec \"$@\"", "sh");
    }
    root = lab.up().on("a");
    user = root.through("setpriv", "--reuid=games", "--regid=games", "--clear-groups");
    Machine.needs(lab.host("a").sees("b").path("views").asBoolean(), "user namespaces and FUSE");
  }

  /** Runs a line in a fresh directory, which the setup line has filled. */
  Result run(String setup, String line) {
    root.out("rm -rf p");
    user.out("mkdir p; cd p; " + setup);
    return new Result(user.run("cd p; " + line), root.out("cd p; " + TREE));
  }

  /** Checks that a shell line does in a view what it does here, and returns its job's history. */
  JsonNode assertAsHere(String setup, String line) {
    lab.write("line", line);
    Result here = run(setup, "/bin/sh -c \"$(cat ../line)\"");
    assertThat(run(setup, "jsh --view -H b -c \"$(cat ../line)\"")).isEqualTo(here);
    return lastJob();
  }

  JsonNode lastJob() {
    return history(1).get(0);
  }

  List<JsonNode> history(int count) {
    Wait.until("no job is left", () -> user.json("jobctl jobs --json").isEmpty());
    return user.json("jobctl history --json -n " + count).valueStream().toList();
  }

  /** Checks that nothing is left of any job. */
  void reset() {
    lab.hosts().forEach(Lab.Host::recover);
    Wait.until("no staged file is left", () -> root.out("find . -name '.jsh-*'").isEmpty());
    lab.awaitUp().reset();
  }

  @Override
  public void close() {
    lab.close();
  }
}
