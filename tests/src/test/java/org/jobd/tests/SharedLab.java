package org.jobd.tests;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * One cluster for all tests that do it no harm: hosts a, b and c with two slots each, of which one
 * may link. Only c offers the type cuda.
 */
abstract class SharedLab {
  static Lab lab;
  static Shell shell;

  @RegisterExtension static final BeforeAllCallback START = SharedLab::start;

  @RegisterExtension static final AfterEachCallback RESET = context -> lab.reset();

  private static void start(ExtensionContext context) {
    lab =
        context
            .getRoot()
            .getStore(ExtensionContext.Namespace.GLOBAL)
            .getOrComputeIfAbsent(Lab.class, type -> create(), Lab.class);
    shell = lab.awaitUp().on("a");
  }

  private static Lab create() {
    Lab created = new Lab("abc", "slots = 2\ntypes.link.slots = 1");
    created.host("c").configure("types.cuda.slots = 1");
    return created.start();
  }
}
