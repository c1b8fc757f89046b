/** Reads the machine's load and memory. */
@NullMarked
package org.jobd.daemon.sensor;

import org.jspecify.annotations.NullMarked;
