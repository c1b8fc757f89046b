/**
 * Jobs as their callers ask for them: attached ones with their files, and detached ones with their
 * tasks. It may use the other packages of values.
 */
@NullMarked
package org.jobd.jsh.job;

import org.jspecify.annotations.NullMarked;
