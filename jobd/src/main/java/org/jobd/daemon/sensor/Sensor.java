package org.jobd.daemon.sensor;

import java.nio.file.Path;
import org.jobd.daemon.model.LoadSample;
import oshi.SystemInfo;
import oshi.hardware.CentralProcessor;
import oshi.hardware.GlobalMemory;
import oshi.hardware.HardwareAbstractionLayer;

/** Measures this host's CPUs, load and memory with OSHI, capped by the daemon's cgroup. */
public final class Sensor {

  private final CentralProcessor processor;
  private final GlobalMemory memory;
  private final Cgroup cgroup = Cgroup.of(Path.of("/"));

  public Sensor() {
    HardwareAbstractionLayer hardware = new SystemInfo().getHardware();
    processor = hardware.getProcessor();
    memory = hardware.getMemory();
  }

  public LoadSample read() {
    int cpus = Runtime.getRuntime().availableProcessors();
    float load = (float) Math.max(0, processor.getSystemLoadAverage(1)[0]);
    return cgroup.cap(new LoadSample(cpus, load, memory.getTotal(), memory.getAvailable()));
  }
}
