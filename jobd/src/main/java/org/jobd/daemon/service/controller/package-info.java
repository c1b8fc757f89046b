/**
 * The services around the controllers' queue: this host's replica and its time as the leader, and
 * the calls that any host makes to the leader. It may use the keeper's services, the store and the
 * adapters for peers.
 */
@NullMarked
package org.jobd.daemon.service.controller;

import org.jspecify.annotations.NullMarked;
