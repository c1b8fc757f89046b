/**
 * What this host knows of the hosts in jobd.hosts: which are up, what they last reported, and which
 * of our directories they see. This package opens links and takes part in gossip. It may use the
 * protocol and the model.
 */
@NullMarked
package org.jobd.daemon.core.cluster;

import org.jspecify.annotations.NullMarked;
