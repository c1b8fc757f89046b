package org.jobd.jsh.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Optional;
import org.jobd.jsh.resource.Requirement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequirementTest {
  private static final HostAttributes HOST =
      new HostAttributes(
          Map.of("os", "debian12", "rack", "07"),
          Map.of("gpus", "2.0", "broken", ""),
          Optional.empty());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "os=debian12 | true",
        "os == debian12 , gpus>=2 | true",
        "os!=debian12 | false",
        "os>1 | false",
        "os | true",
        "gpus=2 | true",
        "gpus>2 | false",
        "gpus<1e1 | true",
        "rack<=7 | true",
        "absent | false",
        "absent!=x | true",
        "broken!=1 | false",
        "broken>=0 | false"
      })
  void aHostMeetsItOrNot(String text, boolean met) {
    assertThat(HOST.meet(Requirement.parse(text))).isEqualTo(met);
  }

  @Test
  void onlyAMetricMayComeToMeetOne() {
    assertThat(HOST.whyNever(Requirement.parse("gpus>=9,broken>1"))).isNull();
    assertThat(HOST.whyNever(Requirement.parse("gpus>=1,os=old")))
        .isEqualTo("does not meet os=old (it has debian12)");
  }
}
