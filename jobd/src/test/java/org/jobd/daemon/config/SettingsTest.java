package org.jobd.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostConfig;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  @ParameterizedTest
  @ValueSource(strings = {"1G", "1GB", "1gb", "1 GiB", "1024MB", "1 gigabyte", "\"1073741824\""})
  void aSizeIsBinaryHoweverItIsSpelled(String size) throws SetupException {
    assertThat(parse("memory = " + size).memoryBytes()).isEqualTo(1L << 30);
  }

  private static Settings parse(String text) throws SetupException {
    return Settings.parse(Path.of("jobd.conf"), text);
  }

  @Test
  void anEmptyFileOffersASlotACpuToTheBuiltInTypes() throws SetupException {
    HostConfig config = parse("").hostConfig(6);
    assertThat(config.slots()).isEqualTo(6);
    assertThat(config.lostAfterMillis()).isEqualTo(10_000);
    assertThat(config.types()).containsOnlyKeys("default", "gcc", "link");
  }

  @Test
  void readsEveryKey() throws SetupException {
    Settings settings =
        parse(
            "name = Eagle\nlisten = \"[::]:9\"\nslots = 3\nlost-after = 1m\ntypes { link { slots = 1, memory = 4G } }\ntypes.test.slots = 0");
    assertThat(settings.name()).contains("eagle");
    assertThat(settings.listen()).contains(new Address("::", 9));
    assertThat(settings.hostConfig(8).slots()).isEqualTo(3);
    assertThat(settings.lostAfterMillis()).isEqualTo(60_000);
    assertThat(settings.hostConfig(8).types())
        .containsEntry("link", new HostConfig.TypeLimit(1, 4L << 30, JobTemplate.NONE))
        .containsEntry("test", new HostConfig.TypeLimit(0, 0, JobTemplate.NONE));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "slotz = 3 | unknown key 'slotz'",
        "types.gcc.slot = 1 | unknown key 'types.gcc.slot'",
        "slots = 2.5 | whole number",
        "slots = -1 | whole number",
        "slots = many | whole number",
        "slots = null | whole number",
        "lost-after = 10 | with its unit",
        "types.gcc.memory = 500 | with its unit",
        "types.gcc = 4 | a { } block",
        "types.local.slots = 1 | cannot name a type",
        "listen = 0.0.0.0:7022 | quotes",
        "listen = \"x:0\" | not a port",
        "name = \"a b\" | not a host name",
        "include \"other.conf\" | not allowed",
        "slots = ${nowhere} | nowhere",
        "} | brace",
        "speed = 0 | from 0.01 to 100",
        "slots = 1 name = a | one KEY = VALUE a line",
        "types.a.match = \"(\" | not a regular expression",
        "types.a.match = \"\\d\" | doubled",
        "types.a.wrap = time | a list",
        "types.a.nice = -1 | from 0 to 19",
        "labels.os = \"a b\" | cannot be required",
        "metrics.x.every = 1s | has no command",
        "scavenge.idle-for = 5 | with its unit",
        "profile = \"\" | no command",
        "types.a.defaults.cpus = 0 | from 1 to",
        "types.a.defaults.then = x | unknown key",
        "types.a.ceilings.time = 5 | with units",
        "shared = [home] | must start with /"
      })
  void namesFileLineAndCause(String line, String cause) {
    assertThatThrownBy(() -> parse("# first\n" + line + "\n"))
        .hasMessageStartingWith("jobd.conf:2: ")
        .hasMessageContaining(cause);
  }

  @Test
  void aKeyWithNoValueIsNamedAsThat() {
    for (String next : List.of("", "name = a", "types { }")) {
      assertThatThrownBy(() -> parse("slots =\n" + next))
          .hasMessageContaining("a value or a line break is missing");
    }
  }

  @Provide
  Arbitrary<String> jumbles() {
    return Arbitraries.of(
            "slots",
            "types",
            "gcc",
            "memory",
            "lost-after",
            "listen",
            "1",
            "9e99",
            "G",
            "s",
            "=",
            "+=",
            ".",
            "{",
            "}",
            "[",
            "]",
            "\"",
            "${",
            ",",
            " ",
            "\n",
            "null")
        .list()
        .ofMaxSize(12)
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "1", tries = 20_000)
  void anyTextIsReadOrRefusedWithItsLine(@ForAll("jumbles") String text) {
    try {
      assertThat(parse(text).hostConfig(1).slots()).isNotNegative();
    } catch (SetupException e) {
      assertThat(e.line()).matches("jobd\\.conf:[0-9]+: \\P{Cc}+");
    }
  }

  @Test
  void readsHowTypesAreGuessedAndRun() throws SetupException {
    Settings settings =
        parse(
            "shared = [\"/home/\"]\ntypes.z.match = zz\ntypes.a { match = \"a+\", nice = 5, wrap = [time, \"-p\"] }");
    assertThat(settings.shared()).isEqualTo(Bytes.list("/home"));
    assertThat(settings.typePatterns().keySet()).containsExactly("z", "a");
    assertThat(settings.types().get("a"))
        .extracting(Settings.TypeSettings::wrap, Settings.TypeSettings::nice)
        .containsExactly(Bytes.list("time", "-p"), 5);
  }
}
