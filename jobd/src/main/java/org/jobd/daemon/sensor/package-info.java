/**
 * Measures this host for the core: its load and memory, the metrics of jobd.conf, and whether its
 * owner is using it. It may use the core and the event loop.
 */
@NullMarked
package org.jobd.daemon.sensor;

import org.jspecify.annotations.NullMarked;
