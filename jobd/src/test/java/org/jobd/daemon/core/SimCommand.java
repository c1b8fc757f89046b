package org.jobd.daemon.core;

import java.util.List;

/**
 * What a simulated job runs.
 *
 * @param name its target and its command; jobs with the same name are runs of the same job
 * @param millis its time on a host with the speed 1
 */
record SimCommand(
    String name, long millis, long memoryBytes, long inputBytes, List<String> inputs) {
  SimCommand(String name, long millis, String... inputs) {
    this(name, millis, 0, 0, List.of(inputs));
  }

  SimCommand taking(long bytes) {
    return new SimCommand(name, millis, bytes, inputBytes, inputs);
  }

  SimCommand withInputOf(long bytes) {
    return new SimCommand(name, millis, memoryBytes, bytes, inputs);
  }
}
