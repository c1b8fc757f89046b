package org.jobd.daemon.core.protocol;

import java.util.List;
import org.jobd.jsh.process.Directory;

/**
 * An executing host's promise to start a job for one of our tickets.
 *
 * @param checks the directories that the host must find before it starts the job; none if the job
 *     is to be shipped
 * @param cachesNames whether the host is another host, and either it or this host sees one of the
 *     job's directories through a mount that caches file names
 */
public record Grant(String host, long ticket, List<Directory> checks, boolean cachesNames) {}
