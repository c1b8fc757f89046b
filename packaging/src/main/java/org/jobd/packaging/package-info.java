/** Generates the man pages and bash completions for the packages. It runs only at build time. */
@NullMarked
package org.jobd.packaging;

import org.jspecify.annotations.NullMarked;
