package org.jobd.jsh.cli.jobctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Text;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiagnosisTest {
  /** A healthy host that shares the directory, but for the traits that are named. */
  private static HostStatus host(boolean isSelf, Set<String> traits) {
    int slots = traits.contains("no-slots") ? 0 : 4;
    Map<String, HostRecord.TypeUse> types = new HashMap<>();
    JobTypes.BUILT_IN.forEach(
        type -> types.put(type, new HostRecord.TypeUse(slots, 0, 0, JobTemplate.NONE)));
    ViewSupport views =
        new ViewSupport(
            traits.contains("no-fuse") ? ViewSupport.Status.NO_FUSE : ViewSupport.Status.AVAILABLE,
            traits.contains("arm") ? "aarch64" : "amd64");
    HostRecord.Load load = new HostRecord.Load(4, 1, 0, 0, 1L << 33, 1L << 33, 1L << 33);
    return new HostStatus(
        "b",
        isSelf,
        "b:7022",
        traits.contains("down")
            ? HostStatus.State.DOWN
            : traits.contains("draining") ? HostStatus.State.DRAINING : HostStatus.State.UP,
        traits.contains("down") ? "connection refused" : "",
        new HostRecord(
            "b",
            1,
            1,
            1,
            false,
            false,
            load,
            slots,
            0,
            types,
            Map.of(),
            HostAttributes.NONE,
            views),
        traits.contains("skewed") ? -2500 : 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      healthy                   | shared       |
      down                      | none         | connection refused; run `jobd start`
      draining                  | none         | jobctl resume b
      no-slots                  | none         | set slots
      refusing                  | none         | no jobs for you
      other-cc                  | shared       | install the same
      arm                       | shared       | its CPU is aarch64
      skewed                    | shared       | by 2.5 s
      nfs                       | view         |
      nfs no-fuse               | shared       | lookupcache=none
      unshared other-cc skewed  | view         |
      unshared no-fuse          | preprocessed |
      unshared no-fuse other-cc | none         | load the module fuse
      unshared untrusted other-cc | none       | jobd.hosts
      """)
  void aHostIsJudgedByHowABuildWouldUseIt(String words, String files, String problem) {
    Set<String> traits = Set.of(words.split(" "));
    HostSurvey survey =
        new HostSurvey(
            traits.contains("refusing") ? Optional.of("it has no such user") : Optional.empty(),
            traits.contains("unshared")
                ? new HostSurvey.Unshared("no such directory")
                : new HostSurvey.Shared(traits.contains("nfs")),
            !traits.contains("untrusted"),
            traits.contains("other-cc") ? HostSurvey.Compiler.OTHER : HostSurvey.Compiler.SAME);
    Diagnosis diagnosis =
        new Diagnosis(
            new Diagnosis.Build(host(true, Set.of()), Set.of(), "cc", true),
            host(false, traits),
            survey);
    assertThat(diagnosis.files.map(Text::word).orElse("none")).isEqualTo(files);
    if (problem == null) {
      assertThat(diagnosis.problems).isEmpty();
    } else {
      assertThat(diagnosis.problems).singleElement().asString().contains(problem);
    }
  }
}
