/**
 * The wiring: {@link org.jobd.daemon.Daemon} builds the core and every adapter, connects them, and
 * runs them. docs/internals.md gives the overview.
 */
@NullMarked
package org.jobd.daemon;

import org.jspecify.annotations.NullMarked;
