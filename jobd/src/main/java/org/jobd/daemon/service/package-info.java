/**
 * The daemon's services other than running attached jobs: listing, submitting and cancelling jobs,
 * querying other hosts, and reloading the configuration. It may use the core and the adapters for
 * peers, storage, configuration, scripts and the console.
 */
@NullMarked
package org.jobd.daemon.service;

import org.jspecify.annotations.NullMarked;
