/**
 * What jobctl and Slurm's commands ask a submitting host about its jobs, and what they are told.
 */
@NullMarked
package org.jobd.jsh.query;

import org.jspecify.annotations.NullMarked;
