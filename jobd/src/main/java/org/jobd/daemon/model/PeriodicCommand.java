package org.jobd.daemon.model;

/** A command from jobd.conf that the daemon runs periodically. */
public record PeriodicCommand(String command, long periodMillis) {}
