/**
 * Bytes, text, paths, durations and host names, as values. This package uses no other package of
 * the project, and does no I/O.
 */
@NullMarked
package org.jobd.jsh.text;

import org.jspecify.annotations.NullMarked;
