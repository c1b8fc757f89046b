package org.jobd.daemon;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jobd.jsh.wire.DaemonClient;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final int MOST_FILES_IN_A_PACKAGE = 20;

  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("org.jobd");

  /**
   * Each package, and those that it is built on. It may use these, and whatever they may use. A
   * line names only packages above it, so there can be no cycle.
   */
  private static final String LAYERS =
      """
      jsh.text
      jsh.process             jsh.text
      jsh.resource            jsh.process
      jsh.host                jsh.resource
      jsh.status              jsh.resource
      jsh.job                 jsh.status
      jsh.query               jsh.job
      jsh.wire                jsh.query jsh.host
      jsh.api                 jsh.wire
      jsh.usage               jsh.status
      jsh.caller              jsh.wire
      jsh.report              jsh.status jsh.host
      jsh.shell               jsh.usage
      jsh.cc                  jsh.shell jsh.caller
      jsh.make                jsh.shell jsh.caller
      jsh.cli.jsh             jsh.cc jsh.make
      jsh.slurm               jsh.usage jsh.job
      jsh.cli.submit          jsh.cli.jsh jsh.report jsh.slurm
      jsh.cli.jobctl          jsh.cli.submit
      jsh.cli.slurm           jsh.cli.jobctl
      jsh.cli                 jsh.cli.slurm

      daemon.model            jsh.resource
      daemon.core.protocol    daemon.model jsh.wire
      daemon.core.cluster     daemon.core.protocol
      daemon.core.placement   daemon.core.cluster
      daemon.core.admission   daemon.core.protocol
      daemon.core.build       daemon.core.placement
      daemon.core.attached    daemon.core.build
      daemon.core.batch       daemon.core.placement
      daemon.core.replica     daemon.core.cluster
      daemon.core             daemon.core.admission daemon.core.attached daemon.core.batch

      daemon.io               jsh.wire daemon.model
      daemon.config           daemon.io daemon.model jsh.cli.submit
      daemon.fuse
      daemon.view.tree        daemon.fuse jsh.job
      daemon.view.cache       daemon.view.tree
      daemon.view             daemon.view.cache daemon.io daemon.core.admission
      daemon.exec             daemon.view
      daemon.store            daemon.io daemon.core.attached daemon.core.batch daemon.core.replica
      daemon.sensor           daemon.io daemon.core
      daemon.peer             daemon.io daemon.core
      daemon.peer.ssh         daemon.peer
      daemon.web              daemon.io daemon.model jsh.caller jsh.report
      daemon.launcher         daemon.io daemon.core jsh.caller jsh.report
      daemon.stream           daemon.launcher
      daemon.transfer         daemon.launcher daemon.core.attached
      daemon.compile          daemon.stream daemon.transfer daemon.core
      daemon.attached         daemon.compile
      daemon.local            daemon.attached jsh.cli
      daemon.service.keeper   daemon.store jsh.caller
      daemon.service.controller daemon.service.keeper daemon.peer
      daemon.service          daemon.service.controller daemon.config daemon.sensor daemon.web
      daemon.warmup           daemon.local daemon.config daemon.exec daemon.peer.ssh
      daemon                  daemon.warmup daemon.service daemon.exec daemon.peer.ssh
      daemon.command.control  daemon.config daemon.exec daemon.store daemon.peer.ssh
      daemon.command.up       daemon.command.control
      daemon.command          daemon daemon.command.up
      """;

  /** Returns for each package all that it may use, itself included. */
  private static Map<String, Set<String>> allowed() {
    Map<String, Set<String>> allowed = new LinkedHashMap<>();
    for (String line : LAYERS.lines().filter(text -> !text.isBlank()).toList()) {
      List<String> names = Stream.of(line.split(" +")).map(name -> "org.jobd." + name).toList();
      Set<String> usable = new HashSet<>(Set.of(names.get(0)));
      names.stream().skip(1).forEach(below -> usable.addAll(allowed.get(below)));
      allowed.put(names.get(0), usable);
    }
    return allowed;
  }

  private static Map<String, List<String>> filesByPackage() {
    return CODE.stream()
        .filter(JavaClass::isTopLevelClass)
        .collect(
            Collectors.groupingBy(
                JavaClass::getPackageName,
                Collectors.mapping(JavaClass::getSimpleName, Collectors.toList())));
  }

  @Test
  void aPackageUsesOnlyThoseThatItIsBuiltOn() {
    Map<String, Set<String>> allowed = allowed();
    assertThat(filesByPackage().keySet()).hasSameElementsAs(allowed.keySet());
    assertThat(CODE.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream()))
        .filteredOn(use -> use.getTargetClass().getPackageName().startsWith("org.jobd"))
        .filteredOn(
            use ->
                !allowed
                    .get(use.getOriginClass().getPackageName())
                    .contains(use.getTargetClass().getPackageName()))
        .isEmpty();
  }

  @Test
  void aPackageIsSmallAndDescribesItself() {
    filesByPackage()
        .forEach(
            (name, files) ->
                assertThat(files)
                    .as(name)
                    .contains("package-info")
                    .hasSizeLessThanOrEqualTo(MOST_FILES_IN_A_PACKAGE));
  }

  @Test
  void theCoreHasNoIoNoThreadsAndNoClock() {
    String[] core = {"..daemon.core..", "..daemon.model"};
    String[] plain = {
      "org.jobd..",
      "java.lang..",
      "java.util",
      "java.util.function",
      "java.util.regex",
      "java.util.stream",
      "java.nio",
      "java.nio.charset",
      "java.security",
      "org.jspecify.."
    };
    classes()
        .that()
        .resideInAnyPackage(core)
        .and()
        .resideOutsideOfPackage("..core.replica")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(plain)
        .check(CODE);
    // MicroRaft's interfaces are written in terms of these classes.
    classes()
        .that()
        .resideInAPackage("..core.replica")
        .should()
        .onlyDependOnClassesThat(
            JavaClass.Predicates.resideInAnyPackage(plain)
                .or(JavaClass.Predicates.resideInAnyPackage("io.microraft..", "java.time"))
                .or(
                    JavaClass.Predicates.belongToAnyOf(
                        IOException.class, CompletableFuture.class, TimeUnit.class)))
        .check(CODE);
    noClasses()
        .that()
        .resideInAnyPackage(core)
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(System.class, Thread.class, DaemonClient.class)
        .check(CODE);
  }

  @Test
  void onlyTheTransportKnowsMina() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..peer.ssh")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.sshd..")
        .check(CODE);
  }
}
