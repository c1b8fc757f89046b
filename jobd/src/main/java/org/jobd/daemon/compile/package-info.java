/**
 * Compares compilers between hosts, and preprocesses compiles for hosts that do not see their
 * directory. It may use the launcher, stream and transfer packages.
 */
@NullMarked
package org.jobd.daemon.compile;

import org.jspecify.annotations.NullMarked;
