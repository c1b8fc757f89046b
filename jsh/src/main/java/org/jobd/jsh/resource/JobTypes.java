package org.jobd.jsh.resource;

import java.util.List;
import java.util.regex.Pattern;

/** The names of job types. */
public final class JobTypes {
  public static final String DEFAULT = "default";
  public static final String GCC = "gcc";
  public static final String LINK = "link";

  /** A job of this type runs in place, so no host has slots for it. */
  public static final String LOCAL = "local";

  /** The types that exist without configuration. */
  public static final List<String> BUILT_IN = List.of(DEFAULT, GCC, LINK);

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_+-]{0,63}");

  private JobTypes() {}

  public static boolean isValid(String name) {
    return NAME.matcher(name).matches();
  }

  /** Returns whether the type is that of compiles or of links. */
  public static boolean isBuildStep(String type) {
    return type.equals(GCC) || type.equals(LINK);
  }
}
