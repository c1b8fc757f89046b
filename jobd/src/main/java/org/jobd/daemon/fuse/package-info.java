/**
 * The kernel's FUSE protocol, and the system calls for it that the JDK lacks. It knows nothing of
 * jobs, and uses nothing else of the project. Its calls block, so none is for the event loop.
 */
@NullMarked
package org.jobd.daemon.fuse;

import org.jspecify.annotations.NullMarked;
