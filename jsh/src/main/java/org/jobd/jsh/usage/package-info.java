/**
 * Shared code for parsing the commands' arguments and reporting mistakes in them. This package may
 * use picocli and the packages of values.
 */
@NullMarked
package org.jobd.jsh.usage;

import org.jspecify.annotations.NullMarked;
