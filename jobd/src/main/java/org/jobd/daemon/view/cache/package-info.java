/**
 * What an executing host keeps of its callers' files from one job to the next: names in memory, and
 * content on disk. All of it is only a guess, which each job has confirmed by its caller. It may
 * use the tree package.
 */
@NullMarked
package org.jobd.daemon.view.cache;

import org.jspecify.annotations.NullMarked;
