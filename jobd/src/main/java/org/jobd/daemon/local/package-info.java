/** The Unix socket: launchers, the commands that they carry, and the jobs that they wait for. */
@NullMarked
package org.jobd.daemon.local;

import org.jspecify.annotations.NullMarked;
