/**
 * What a command can act on: the process that typed it, and the cluster. The commands run inside
 * the daemon, which implements these interfaces. It may use the wire package and the packages of
 * values.
 */
@NullMarked
package org.jobd.jsh.caller;

import org.jspecify.annotations.NullMarked;
