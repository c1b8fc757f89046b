package org.jobd.daemon.core.attached;

import org.jobd.daemon.core.build.Learning;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.model.Clock;

/** What all the attached jobs of a host share in the core. */
record JobContext(
    String self,
    Placement placement,
    EventQueue events,
    CommitLocks locks,
    ViewHistory views,
    Learning learning,
    Clock clock) {}
