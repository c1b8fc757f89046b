package org.jobd.daemon.sensor;

import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jobd.daemon.core.Reading;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import oshi.SystemInfo;
import oshi.hardware.CentralProcessor;
import oshi.hardware.GlobalMemory;
import oshi.hardware.HardwareAbstractionLayer;

/** OSHI's view of the whole machine, cut down to what this daemon's cgroup allows. */
public final class Sensor {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final long PERIOD_MILLIS = 2000;

  private final CentralProcessor processor;
  private final GlobalMemory memory;
  private final Cgroup cgroup = Cgroup.of(Path.of("/"));

  public Sensor() {
    HardwareAbstractionLayer hardware = new SystemInfo().getHardware();
    processor = hardware.getProcessor();
    memory = hardware.getMemory();
  }

  public Reading read() {
    int cpus = Runtime.getRuntime().availableProcessors();
    float load = (float) Math.max(0, processor.getSystemLoadAverage(1)[0]);
    return cgroup.cap(new Reading(cpus, load, memory.getTotal(), memory.getAvailable()));
  }

  /** Passes a fresh reading to the listener every so often, from another thread, for good. */
  public void watch(Consumer<Reading> listener) {
    Thread thread =
        new Thread(
            () -> {
              while (true) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PERIOD_MILLIS));
                try {
                  listener.accept(read());
                } catch (RuntimeException e) {
                  LOG.warn("cannot read the load: {}", e.toString());
                }
              }
            },
            "sensor");
    thread.setDaemon(true);
    thread.start();
  }
}
