/**
 * The executing host's half of scheduling: it queues tickets, grants slots and memory, and chooses
 * jobs to evict. This package may use the protocol and the model. It knows nothing of placement,
 * even for this host's own jobs.
 */
@NullMarked
package org.jobd.daemon.core.admission;

import org.jspecify.annotations.NullMarked;
