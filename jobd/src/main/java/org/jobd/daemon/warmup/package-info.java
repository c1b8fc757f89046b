/**
 * Has the JVM compile the path of a job before the first real one comes, by sending made-up jobs
 * between two made-up hosts. These share no state with the daemon, and start no process.
 */
@NullMarked
package org.jobd.daemon.warmup;

import org.jspecify.annotations.NullMarked;
