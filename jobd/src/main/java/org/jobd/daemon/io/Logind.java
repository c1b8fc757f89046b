package org.jobd.daemon.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;

/** Asks systemd-logind. Where there is none, every answer is no. The methods block. */
public final class Logind {
  private Logind() {}

  /** Returns whether a yes-or-no setting of logind.conf is on. */
  public static boolean isSet(String setting) {
    return saysYes("loginctl", "show-session", "--value", "--property=" + setting);
  }

  public static boolean lingers(long uid) {
    return saysYes("loginctl", "show-user", "--value", "--property=Linger", Long.toString(uid));
  }

  private static boolean saysYes(String... command) {
    try (InputStream answer =
        new ProcessBuilder(command)
            .redirectInput(new File("/dev/null"))
            .redirectError(Redirect.DISCARD)
            .start()
            .getInputStream()) {
      return new String(answer.readNBytes(100), UTF_8).strip().equals("yes");
    } catch (IOException e) {
      return false;
    }
  }
}
