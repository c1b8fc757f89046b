/** The daemon, wired together in {@link org.jobd.daemon.Daemon}. See docs/architecture.md. */
@NullMarked
package org.jobd.daemon;

import org.jspecify.annotations.NullMarked;
