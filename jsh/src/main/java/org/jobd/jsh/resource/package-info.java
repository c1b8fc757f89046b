/** Values for what a job requires of a host. This package may use process and text. */
@NullMarked
package org.jobd.jsh.resource;

import org.jspecify.annotations.NullMarked;
