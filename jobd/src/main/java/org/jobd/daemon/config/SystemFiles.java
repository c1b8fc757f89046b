package org.jobd.daemon.config;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import org.jobd.daemon.io.Users;

/**
 * Creates a system daemon's files and folders, as root. The service user owns the key and the state
 * folder, and root owns the rest.
 */
public final class SystemFiles {
  private SystemFiles() {}

  public static void requireRoot() throws SetupException {
    if (Users.ownUid() != 0) {
      throw new SetupException(
          "--system needs root; use sudo, or leave it out for a daemon of your own");
    }
  }

  /**
   * Sets up the state folder and the socket's symlink before the daemon starts. Returns the
   * settings, whose service user and minimum uid jobd-spawn enforces.
   */
  public static Settings prepare(DaemonPaths paths) throws SetupException {
    requireRoot();
    paths.checkSocketPath();
    Settings settings = Settings.read(paths);
    UserPrincipal service = serviceUser(settings.serviceUser());
    try {
      createStateFolder(paths, service);
      Path folder = requireNonNull(paths.socket().getParent());
      createPublicFolder(folder);
      TrustedFile.requireOnlyRootCanWrite(folder);
      if (!Files.isSymbolicLink(paths.socket())) {
        Files.deleteIfExists(paths.socket());
        Files.createSymbolicLink(paths.socket(), paths.boundSocket());
      }
      Path temporary = Files.createTempFile(folder, ".new-", "");
      Files.writeString(temporary, Users.uid(service) + " " + settings.minUid() + "\n");
      Files.move(
          Files.setPosixFilePermissions(temporary, PosixFilePermissions.fromString("rw-r--r--")),
          paths.systemMarker(),
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw SetupException.cannot("set up " + paths.socket(), e);
    }
    return settings;
  }

  static UserPrincipal serviceUser(String name) throws SetupException {
    try {
      UserPrincipal user =
          FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByName(name);
      if (Users.uid(user) == 0) {
        throw new SetupException(
            "the service user must not be root; set another service-user in jobd.conf");
      }
      return user;
    } catch (IOException e) {
      throw new SetupException(
          "there is no user "
              + name
              + " to run the daemon as; make one with `useradd --system "
              + name
              + "`, or name another as service-user");
    }
  }

  /**
   * Creates the service user's state folder. Other users can traverse it to reach the socket, but
   * cannot list it.
   */
  static void createStateFolder(DaemonPaths paths, UserPrincipal service) throws IOException {
    if (!Files.exists(paths.state(), LinkOption.NOFOLLOW_LINKS)) {
      Files.setPosixFilePermissions(
          Files.createDirectory(paths.state()), PosixFilePermissions.fromString("rwx--x--x"));
      setOwner(paths.state(), service);
    }
  }

  static void setOwner(Path file, UserPrincipal owner) throws IOException {
    Files.getFileAttributeView(file, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS)
        .setOwner(owner);
  }

  /** Creates the folder and its missing parents, readable by everyone. */
  static void createPublicFolder(Path folder) throws IOException {
    if (!Files.exists(folder)) {
      createPublicFolder(requireNonNull(folder.getParent()));
      Files.setPosixFilePermissions(
          Files.createDirectory(folder), PosixFilePermissions.fromString("rwxr-xr-x"));
    }
  }
}
