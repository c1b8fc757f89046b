/**
 * What a command can act on: the process that sent it, and the cluster. The commands run inside the
 * daemon, which implements these interfaces. This package may use the wire package and the packages
 * of values.
 */
@NullMarked
package org.jobd.jsh.caller;

import org.jspecify.annotations.NullMarked;
