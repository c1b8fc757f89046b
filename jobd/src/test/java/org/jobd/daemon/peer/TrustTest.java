package org.jobd.daemon.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrustTest {
  private static final HostKey OURS = new HostKey("ours");

  private static KnownHost host(String name, HostKey key) {
    return new KnownHost(name, new Address(name, 1), key, "");
  }

  private final Trust trust =
      new Trust(
          List.of(
              host("self", OURS),
              host("twin", OURS),
              host("b.lab", new HostKey("b")),
              host("192.0.2.3", new HostKey("c"))),
          "self",
          OURS);

  @ParameterizedTest
  @CsvSource({"twin,ours,twin", "b.lab,b,b.lab", "b,b,b.lab", "c,c,192.0.2.3"})
  void admits(String announced, String key, String listedAs) {
    assertThat(trust.identify(announced, new HostKey(key))).map(KnownHost::name).contains(listedAs);
  }

  @ParameterizedTest
  @CsvSource({"twin,b", "triplet,ours", "self,ours", "other,b", "twin,c", "b.lab,unknown"})
  void refuses(String announced, String key) {
    assertThat(trust.identify(announced, new HostKey(key))).isEmpty();
  }
}
