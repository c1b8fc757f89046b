/** Values for a host's capacity and load. This package may use the resource package. */
@NullMarked
package org.jobd.jsh.host;

import org.jspecify.annotations.NullMarked;
