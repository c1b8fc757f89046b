package org.jobd.daemon.model;

/** A command from jobd.conf that the daemon runs periodically. */
public record Probe(String command, long periodMillis) {}
