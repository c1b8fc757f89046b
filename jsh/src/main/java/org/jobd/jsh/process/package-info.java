/**
 * Values that describe a Unix process: how it was called, how to start one, and how it ended. This
 * package may use the text package.
 */
@NullMarked
package org.jobd.jsh.process;

import org.jspecify.annotations.NullMarked;
