package org.jobd.daemon;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("org.jobd");

  @Test
  void theCoreHasNoIoNoThreadsAndNoClock() {
    classes()
        .that()
        .resideInAPackage("..daemon.core")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "..daemon.core",
            "..jsh.job",
            "..jsh.wire",
            "java.lang..",
            "java.util",
            "java.util.function",
            "java.util.regex",
            "java.util.stream",
            "java.nio",
            "java.nio.charset",
            "java.security",
            "org.jspecify..")
        .check(CODE);
    noClasses()
        .that()
        .resideInAPackage("..daemon.core")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(System.class, Thread.class)
        .check(CODE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"config", "exec", "local", "peer", "sensor", "store", "web"})
  void anAdapterIsKnownOnlyToTheWiring(String adapter) {
    classes()
        .that()
        .resideInAPackage("..daemon." + adapter + "..")
        .should()
        .onlyHaveDependentClassesThat()
        .resideInAnyPackage("..daemon." + adapter + "..", "org.jobd.daemon", "..daemon.command")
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
