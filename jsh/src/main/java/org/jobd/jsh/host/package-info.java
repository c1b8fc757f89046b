/** Values that say what a host offers, and how busy it is. It may use the resource package. */
@NullMarked
package org.jobd.jsh.host;

import org.jspecify.annotations.NullMarked;
