package org.jobd.daemon.model;

/** A command of jobd.conf that is run so often. */
public record Probe(String command, long periodMillis) {}
