/**
 * What the commands share in parsing their arguments, and in reporting a mistake in them. It may
 * use picocli and the packages of values.
 */
@NullMarked
package org.jobd.jsh.usage;

import org.jspecify.annotations.NullMarked;
