/**
 * Jobs as their callers request them: attached jobs with their files, and detached jobs with their
 * tasks. This package may use the other packages of values.
 */
@NullMarked
package org.jobd.jsh.job;

import org.jspecify.annotations.NullMarked;
