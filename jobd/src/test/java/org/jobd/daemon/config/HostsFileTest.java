package org.jobd.daemon.config;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostsFileTest {
  private static final HostKey OWN = HostKey.ofPoint(new byte[32]);
  private static final HostKey KEY =
      HostKey.ofPoint("0123456789abcdef0123456789abcdef".getBytes(US_ASCII));

  private static List<KnownHost> parse(String text) throws SetupException {
    return HostsFile.parse(Path.of("jobd.hosts"), text.replace("KEY", KEY.toString()), OWN);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Eagle | eagle eagle:7022 own",
        "eagle 192.0.2.10:7 KEY root@eagle | eagle 192.0.2.10:7 other",
        "[kestrel]:7023 KEY # scanned | kestrel kestrel:7023 other",
        "kestrel:7023 | kestrel kestrel:7023 own",
        "hawk,192.0.2.11 KEY | hawk 192.0.2.11:7022 other",
        "v6 [2001:DB8::1]:9 | v6 [2001:db8::1]:9 own",
        "v6 ::1 KEY | v6 [::1]:7022 other",
        "v6 fe80::1%eth0 | v6 [fe80::1%eth0]:7022 own",
        "ssh-gateway | ssh-gateway ssh-gateway:7022 own",
        "n[09-10] | n09 n09:7022 own,n10 n10:7022 own",
        "n[1-2] 192.0.2.[5-6]:8 KEY | n1 192.0.2.5:8 other,n2 192.0.2.6:8 other"
      })
  void reads(String line, String expected) throws SetupException {
    assertThat(parse(line))
        .extracting(
            host ->
                host.name() + " " + host.address() + (host.key().equals(OWN) ? " own" : " other"))
        .containsExactly(expected.split(","));
  }

  @Test
  void readsAnAccountAndToleratesARepeatedLine() throws SetupException {
    assertThat(parse("b user=ann KEY\nb user=ann KEY"))
        .containsExactly(new KnownHost("b", new Address("b", 7022), KEY, "ann"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "b 192.0.2.1:99999 | not a port",
        "b 192.0.2.1: | not a port",
        "b\033[0m KEY | colour codes",
        "b 7022 | not an address",
        "b 192.0.2.256 | not an address",
        "b 1::2::3 | not an IPv6",
        "b ssh-ed25519 AAAA | cut short",
        "b ssh-ed25519 | missing",
        "b ssh-rsa AAAA | only ssh-ed25519",
        "KEY root@b | starts with the host's name",
        "b c d | did not expect 'd'",
        "b KEY user=ann | goes before the key",
        "b KEY c KEY | a line of its own",
        "b user= | names no account",
        "A 192.0.2.9 | already listed on line 1",
        "n[1-3] 192.0.2.1 | 3 names have 1",
        "n[1- | not a range",
        "n[1-10000] | 10,000",
        "b:1 192.0.2.1:2 | different ports"
      })
  void namesFileLineAndCause(String line, String cause) {
    assertThatThrownBy(() -> parse("a\n\n" + line))
        .hasMessageStartingWith("jobd.hosts:3: ")
        .hasMessageContaining(cause);
  }

  @Property(seed = "1", tries = 200)
  void readsTheSameHoweverItWasSaved(@ForAll Random random) throws SetupException {
    List<String> lines = List.of("a KEY", "b 192.0.2.1:5", "n[1-3]");
    String end = List.of("\n", "\r\n", "\r").get(random.nextInt(3));
    StringBuilder text = new StringBuilder("\uFEFF".repeat(random.nextInt(2)));
    for (String line : lines) {
      text.append((end + "# café n[").repeat(random.nextInt(2)))
          .append(end)
          .append(" ".repeat(random.nextInt(2)));
      text.append(line.replace(" ", List.of(" ", "\t", " \u00A0").get(random.nextInt(3))))
          .append(" #x".repeat(random.nextInt(2)));
    }
    byte[] saved = text.toString().getBytes(random.nextBoolean() ? UTF_8 : UTF_16);
    assertThat(parse(TrustedFile.decode(saved))).isEqualTo(parse(String.join("\n", lines)));
  }

  @Provide
  Arbitrary<String> jumbles() {
    return Arbitraries.of(
            "a",
            "B",
            "1",
            "09",
            ".",
            ":",
            "::",
            "[",
            "]",
            "-",
            ",",
            " ",
            "\n",
            "#",
            "%",
            "=",
            "user=",
            "KEY",
            "ssh-ed25519",
            "\0",
            "é")
        .list()
        .ofMaxSize(14)
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "2", tries = 20_000)
  void anyTextIsReadOrRefusedWithItsLine(@ForAll("jumbles") String text) {
    try {
      assertThat(parse(text))
          .allMatch(host -> Address.parse(host.address().toString()).equals(host.address()));
    } catch (SetupException e) {
      assertThat(e.line()).matches("jobd\\.hosts:[0-9]+: \\P{Cc}+");
    }
  }

  @Test
  void otherKeysOfAScannedHostAreSkipped() throws SetupException {
    assertThat(parse("# b:22 SSH-2.0-OpenSSH\nb ssh-rsa AAAA\nb KEY\nb ecdsa-sha2-nistp256 AAAA"))
        .extracting(KnownHost::key)
        .containsExactly(KEY);
  }
}
