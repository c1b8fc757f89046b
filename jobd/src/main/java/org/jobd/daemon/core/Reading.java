package org.jobd.daemon.core;

/** The machine as the sensor last saw it, within the limits of the daemon's cgroup. */
public record Reading(int cpus, float loadAverage, long memoryTotalBytes, long memoryFreeBytes) {}
