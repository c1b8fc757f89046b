/**
 * Runs and manages jobs from Java. Start at {@link org.jobd.jsh.api.Jobd}. This is the only package
 * that later releases keep working.
 */
@NullMarked
package org.jobd.jsh.api;

import org.jspecify.annotations.NullMarked;
