package org.jobd.daemon.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Notices when jobd.conf or jobd.hosts has been edited. Its methods may block. */
public final class ConfigWatch {
  private final DaemonPaths paths;
  private List<Object> lastRead;
  private List<Object> lastSeen;

  /** Must be created before the files are first read, or an edit could be missed. */
  public ConfigWatch(DaemonPaths paths) {
    this.paths = paths;
    lastRead = lastSeen = stamps();
  }

  /**
   * Returns true once for each edit, when the files have not changed between two calls. The delay
   * matters because an editor empties a file before writing it, and an empty jobd.hosts would end
   * every job.
   */
  public boolean pollForEdit() {
    List<Object> now = stamps();
    boolean settled = now.equals(lastSeen) && !now.equals(lastRead);
    lastSeen = now;
    lastRead = settled ? now : lastRead;
    return settled;
  }

  private List<Object> stamps() {
    return List.of(stamp(paths.conf()), stamp(paths.hosts()));
  }

  private static Object stamp(Path file) {
    try {
      return Files.readAttributes(file, "unix:ino,size,ctime");
    } catch (IOException e) {
      return "unreadable";
    }
  }
}
