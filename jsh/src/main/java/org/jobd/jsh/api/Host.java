package org.jobd.jsh.api;

import static java.util.Objects.requireNonNull;

import java.util.Map;

/** A host as it was when it was listed. One that is down has zeros. */
public final class Host {
  private final Map<String, String> fields;

  Host(Map<String, String> fields) {
    this.fields = fields;
  }

  public String name() {
    return field("name");
  }

  /**
   * Returns {@code up}, {@code suspect}, {@code down}, {@code draining} or {@code owner-active}.
   */
  public String state() {
    return field("state");
  }

  public int slots() {
    return Integer.parseInt(field("slots"));
  }

  /** Returns how many of its slots are in use. */
  public int running() {
    return Integer.parseInt(field("running"));
  }

  /** Returns its load average over one minute. */
  public double load() {
    return Double.parseDouble(field("load"));
  }

  public long memoryFreeBytes() {
    return Long.parseLong(field("memory_free_bytes"));
  }

  private String field(String name) {
    return requireNonNull(fields.get(name), name);
  }

  @Override
  public String toString() {
    return name() + " (" + state() + ", " + running() + " of " + slots() + " slots busy)";
  }
}
