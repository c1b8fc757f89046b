/**
 * Reads shell lines, without running them, to find their commands and guess their job types. This
 * package may use the usage package and the packages of value types.
 */
@NullMarked
package org.jobd.jsh.shell;

import org.jspecify.annotations.NullMarked;
