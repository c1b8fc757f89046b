package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TrustIT {
  @Test
  void anUnlistedHostAndOneWithAnotherKeyGetNothing() {
    try (Lab lab = new Lab("abc", "")) {
      Lab.Host a = lab.host("a");
      Lab.Host b = lab.host("b");
      Lab.Host c = lab.host("c");
      String keyOfA = a.line.substring(a.line.indexOf("ssh-"));
      b.trust(b.line + "c 127.0.0.1:" + c.port + " " + keyOfA);
      lab.start();
      a.await("c", "up");
      Wait.until(
          "a is refused",
          () -> a.sees("b").path("reason").asText().contains("we are not in its jobd.hosts"));
      Wait.until(
          "c is refused",
          () -> c.sees("b").path("reason").asText().contains("we are not in its jobd.hosts"));
      Wait.until(
          "b refuses c's key", () -> b.sees("c").path("reason").asText().contains("key differs"));
      assertThat(lab.on("b").run("jsh -H a true").err()).contains("unknown host 'a'");
    }
  }

  @Test
  void bareNamesShareOneKeyAndSpeakRealSsh() {
    Machine.needsPrograms("ssh", "ssh-keygen", "ssh-keyscan");
    try (Lab lab = new Lab("ab", "")) {
      Shell shell = lab.on("a");
      shell.out(
          "ssh-keygen -q -t ed25519 -N '' -f key; cp key ../a/host_key; cp key ../b/host_key");
      lab.hosts()
          .forEach(
              host ->
                  host.trust(
                      "a 127.0.0.1:" + lab.host("a").port + "\nb 127.0.0.1:" + lab.host("b").port));
      lab.up();
      assertThat(shell.out("jsh -H b printenv JOBD_HOST")).isEqualTo("b\n");

      String server = " -p " + lab.host("b").port + " 127.0.0.1";
      assertThat(shell.words("ssh-keyscan" + server)).endsWith(shell.words("cat key.pub").get(1));
      assertThat(shell.out("jobd check --dir ../a"))
          .contains(shell.words("ssh-keygen -lf key").get(1));

      String ssh =
          "ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -i key";
      assertThat(shell.run(ssh + " -l stranger" + server + " touch ran").err())
          .contains("Permission denied (publickey)");
      assertThat(shell.run(ssh + " -l a" + server + " touch ran").err()).contains("open failed");
      assertThat(lab.work.resolve("ran")).doesNotExist();
    }
  }

  @Test
  void anotherUserIsNotServed() {
    Machine.needsRoot();
    Machine.needsPrograms("setpriv");
    try (Lab lab = new Lab("a", "").up()) {
      lab.on("a").out("cp $(command -v jsh) .; chmod 777 . $JOBD_SOCKET");
      Shell.Outcome outcome = lab.on("a").run("setpriv --reuid 65534 ./jsh touch ran");
      assertThat(outcome.status()).isEqualTo(255);
      assertThat(outcome.err()).contains("another user");
      assertThat(lab.work.resolve("ran")).doesNotExist();
    }
  }
}
