/**
 * What the daemon does for the commands other than running attached jobs: it lists, submits and
 * cancels jobs, asks other hosts, and reloads its files. It may use the core and the adapters for
 * peers, storage, configuration, scripts and the console.
 */
@NullMarked
package org.jobd.daemon.service;

import org.jspecify.annotations.NullMarked;
