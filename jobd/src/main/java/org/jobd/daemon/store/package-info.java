/** What a daemon keeps in its state folder. */
@NullMarked
package org.jobd.daemon.store;

import org.jspecify.annotations.NullMarked;
