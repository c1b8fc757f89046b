/** Reads the machine's load and memory, on a thread of its own. */
@NullMarked
package org.jobd.daemon.sensor;

import org.jspecify.annotations.NullMarked;
