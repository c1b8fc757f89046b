package org.jobd.daemon.command.up;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.SetupException;
import org.jobd.jsh.text.Text;

/** The file that lists every host where {@code jobd up --ssh} may have left a daemon. */
record SshMembers(Path file) {
  /** A host, and the name of its daemon's folder there. */
  record Member(SshHost host, String folder) {
    /**
     * The folder's name identifies both the cluster and the host, because hosts may share a home
     * directory, and other clusters may use the same hosts.
     */
    static Member of(SshHost host, Configuration own) {
      return new Member(
          host,
          "up-"
              + Integer.toHexString((own.privateKey().publicKey() + own.name()).hashCode())
              + "-"
              + Text.shorten(host.name(), 24).replace(':', '_')
              + (host.name().length() > 24 ? Integer.toHexString(host.name().hashCode()) : ""));
    }

    String name() {
      return host.name();
    }
  }

  /** Returns the members by host name. */
  Map<String, Member> read() throws IOException, SetupException {
    Map<String, Member> members = new LinkedHashMap<>();
    for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
      if (!line.matches("\\S+ up-[\\w.-]+")) {
        throw new SetupException(file + " is damaged; remove its line " + Text.quote(line));
      }
      int blank = line.indexOf(' ');
      Member member =
          new Member(SshHost.parse(line.substring(0, blank)), line.substring(blank + 1));
      members.put(member.name(), member);
    }
    return members;
  }

  void write(Map<String, Member> members) throws IOException {
    Files.createDirectories(requireNonNull(file.getParent()));
    Files.write(
        file, members.values().stream().map(member -> member.host + " " + member.folder).toList());
  }
}
