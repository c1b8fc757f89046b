/** Values that say what a job asks of a host. It may use the process and text packages. */
@NullMarked
package org.jobd.jsh.resource;

import org.jspecify.annotations.NullMarked;
