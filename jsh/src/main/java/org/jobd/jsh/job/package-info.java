/** Immutable values that describe jobs and hosts. They depend on nothing and do no I/O. */
@NullMarked
package org.jobd.jsh.job;

import org.jspecify.annotations.NullMarked;
