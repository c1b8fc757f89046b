/** Writes what the packages hold beside the product. It runs at build time only. */
@NullMarked
package org.jobd.packaging;

import org.jspecify.annotations.NullMarked;
