package org.jobd.daemon.command.control;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.io.Logind;
import org.jobd.daemon.io.Users;

/** What systemd-logind would do to a daemon that this process starts, when its user logs out. */
public enum LoginSession {
  LEAVES_IT_RUNNING,

  /**
   * The user lingers, but logind kills what is in the session's control group. Only then is a scope
   * of the user's service manager safer, since with no lingering that manager ends at logout.
   */
  NEEDS_OWN_SCOPE,

  ENDS_IT;

  public static LoginSession current() {
    long uid = Users.ownUid();
    String groups;
    try {
      groups = Files.readString(Path.of("/proc/self/cgroup"), ISO_8859_1);
    } catch (IOException e) {
      return LEAVES_IT_RUNNING;
    }
    if (groups.contains("/user@" + uid + ".service/")) {
      return Logind.lingers(uid) ? LEAVES_IT_RUNNING : ENDS_IT;
    }
    // logind spares root unless it is told otherwise.
    if (uid != 0
        && groups.contains("/user-" + uid + ".slice/session-")
        && Logind.isSet("KillUserProcesses")) {
      return Logind.lingers(uid) ? NEEDS_OWN_SCOPE : ENDS_IT;
    }
    return LEAVES_IT_RUNNING;
  }

  /** Returns the words to put before the daemon's command. */
  List<String> prefixToOutliveIt() {
    return this == NEEDS_OWN_SCOPE
        ? List.of("systemd-run", "--user", "--scope", "--quiet", "--collect", "--")
        : List.of();
  }

  public Optional<String> warning() {
    return this == ENDS_IT
        ? Optional.of(
            "logind will end the daemon and its jobs when you log out; to keep them, run `loginctl enable-linger` and start it again")
        : Optional.empty();
  }
}
