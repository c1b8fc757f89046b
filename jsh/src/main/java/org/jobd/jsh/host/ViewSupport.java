package org.jobd.jsh.host;

import java.util.Optional;

/**
 * Whether a host can make views.
 *
 * @param architecture that of its CPU, which must be the caller's
 */
public record ViewSupport(Status status, String architecture) {
  public static final ViewSupport NONE = new ViewSupport(Status.DISABLED, "");

  /** The order is part of the protocol. The first six are the exit statuses of jobd-view. */
  public enum Status {
    AVAILABLE(""),
    NO_FUSE(
        "its jobd cannot use /dev/fuse; load the module fuse, or give the container that device"),
    NO_NAMESPACES(
        "its users may not make user namespaces; raise the sysctl user.max_user_namespaces, or let the container make them"),
    NO_ID_MAP(ViewSupport.APPARMOR),
    NO_MOUNT(ViewSupport.APPARMOR),
    NO_SECCOMP("its kernel cannot report system calls; views need Linux 5.5 on x86-64 or ARM64"),
    NO_PROGRAM("its jobd cannot run jobd-view or load JNA; see its log"),
    DISABLED("its jobd.conf says views = false; remove that line");

    private final String error;

    Status(String error) {
      this.error = error;
    }
  }

  private static final String APPARMOR =
      "its user namespaces may not mount; if AppArmor forbids that, run there: sudo cp \"$(dirname \"$(command -v jobd)\")/../share/jobd/apparmor/jobd-view\" /etc/apparmor.d/ && sudo systemctl reload apparmor";

  /** Returns why the host makes no views, with the remedy. */
  public Optional<String> error() {
    return status == Status.AVAILABLE ? Optional.empty() : Optional.of(status.error);
  }

  /** Returns whether this host can make views for the jobs of another. */
  public boolean serves(ViewSupport caller) {
    return status == Status.AVAILABLE && architecture.equals(caller.architecture);
  }
}
