package org.jobd.daemon.config;

import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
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
 * What root does for a system daemon: the key and state are the service user's, the rest root's.
 */
public final class SystemFiles {
  private SystemFiles() {}

  public static void requireRoot() throws SetupException {
    if (new UnixSystem().getUid() != 0) {
      throw new SetupException(
          "--system needs root; use sudo, or leave it out for a daemon of your own");
    }
  }

  /** Makes ready for the JVM to start, and returns the settings that it will be held to. */
  public static Settings prepare(DaemonPaths paths) throws SetupException {
    requireRoot();
    paths.checkSocketPath();
    Settings settings = Settings.read(paths);
    UserPrincipal service = serviceUser(settings.serviceUser());
    try {
      ownState(paths, service);
      Path folder = requireNonNull(paths.socket().getParent());
      publicFolder(folder);
      TrustedFile.requireRootsFolder(folder);
      if (!Files.isSymbolicLink(paths.socket())) {
        Files.deleteIfExists(paths.socket());
        Files.createSymbolicLink(paths.socket(), paths.boundSocket());
      }
      Path draft = Files.createTempFile(folder, ".new-", "");
      Files.writeString(draft, Users.uid(service) + " " + settings.minUid() + "\n");
      Files.move(
          Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--")),
          paths.voucher(),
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

  /** Everyone can pass through it to the socket, and nobody else can read what is in it. */
  static void ownState(DaemonPaths paths, UserPrincipal service) throws IOException {
    if (!Files.exists(paths.state(), LinkOption.NOFOLLOW_LINKS)) {
      Files.setPosixFilePermissions(
          Files.createDirectory(paths.state()), PosixFilePermissions.fromString("rwx--x--x"));
      give(paths.state(), service);
    }
  }

  static void give(Path file, UserPrincipal owner) throws IOException {
    Files.getFileAttributeView(file, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS)
        .setOwner(owner);
  }

  /** Makes the folder and its parents, if they are missing, for all to read. */
  static void publicFolder(Path folder) throws IOException {
    if (!Files.exists(folder)) {
      publicFolder(requireNonNull(folder.getParent()));
      Files.setPosixFilePermissions(
          Files.createDirectory(folder), PosixFilePermissions.fromString("rwxr-xr-x"));
    }
  }
}
