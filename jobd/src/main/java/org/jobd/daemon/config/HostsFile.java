package org.jobd.daemon.config;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;

/** Reads jobd.hosts: {@code NAME [ADDRESS[:PORT]] [user=ACCOUNT] [KEYTYPE KEY [comment]]}. */
final class HostsFile {
  private static final Pattern WORD = Pattern.compile("[^ \t]+");
  private static final Pattern KEY_TYPE =
      Pattern.compile("ssh-(ed25519|ed448|rsa|dss)(-cert.*)?|(ecdsa-sha2|sk-ssh|sk-ecdsa)-.*");
  private static final Pattern KEY_ALONE = Pattern.compile("AAAA[A-Za-z0-9+/=]{20,}");

  private static final Pattern WITH_PORT = Pattern.compile("([^:]*)(:[^:]*)?");

  /**
   * Matches brackets around a whole host, as in an IPv6 address, and not the brackets of a range.
   */
  private static final Pattern BRACKETED = Pattern.compile("\\[[^\\[\\]]*](:.*)?");

  private final HostKey ownKey;
  private final Map<String, KnownHost> hosts = new LinkedHashMap<>();
  private final Map<String, Integer> lineOf = new HashMap<>();

  /** The hosts listed with a key of an unsupported type, and the first such line number of each. */
  private final Map<String, Integer> unsupportedKeyLines = new LinkedHashMap<>();

  private final Set<String> withSupportedKey = new HashSet<>();

  private HostsFile(HostKey ownKey) {
    this.ownKey = ownKey;
  }

  /** Returns the hosts in the file's order. A host listed without a key gets this host's key. */
  static List<KnownHost> parse(Path file, String text, HostKey ownKey) throws SetupException {
    HostsFile parser = new HostsFile(ownKey);
    int number = 0;
    for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
      String line = lines.next();
      int comment = line.indexOf('#');
      number++;
      try {
        parser.parseLine(
            WORD.matcher(comment < 0 ? line : line.substring(0, comment))
                .results()
                .limit(6)
                .map(MatchResult::group)
                .toList(),
            number);
      } catch (IllegalArgumentException e) {
        throw new SetupException(file, number, String.valueOf(e.getMessage()));
      }
    }
    // ssh-keyscan prints a line for every key that a server has, so one supported key is enough.
    for (Map.Entry<String, Integer> other : parser.unsupportedKeyLines.entrySet()) {
      if (!parser.withSupportedKey.contains(other.getKey())) {
        throw new SetupException(
            file,
            other.getValue(),
            "this type of key cannot be used; only " + HostKey.TYPE + " can");
      }
    }
    return List.copyOf(parser.hosts.values());
  }

  private void parseLine(List<String> line, int number) {
    Deque<String> words = new ArrayDeque<>(line);
    if (words.isEmpty()) {
      return;
    }
    if (line.stream().anyMatch(word -> word.contains("\033["))) {
      throw new IllegalArgumentException(
          "this line holds a terminal's colour codes; remove them, or copy it as plain text");
    }
    String names = words.remove();
    if (isKeyPart(names) || names.startsWith("|") || names.startsWith("user=")) {
      throw new IllegalArgumentException("a line starts with the host's name, in plain text");
    }
    String address =
        words.isEmpty() || isKeyPart(words.element()) || words.element().contains("=")
            ? null
            : words.remove();
    String account =
        !words.isEmpty() && words.element().startsWith("user=")
            ? Settings.checkUserName(words.remove().substring("user=".length()))
            : "";
    if (!words.isEmpty()
        && !words.element().equals(HostKey.TYPE)
        && KEY_TYPE.matcher(words.element()).matches()) {
      unsupportedKeyLines.putIfAbsent(names, number);
      return;
    }
    if (!words.isEmpty()) {
      withSupportedKey.add(names);
    }
    HostKey key = words.isEmpty() ? ownKey : key(words);

    // As in known_hosts, "name,192.0.2.10" is one host.
    int comma = names.lastIndexOf(',');
    if (address == null
        && comma > 0
        && comma == names.indexOf(',')
        && Address.isNumeric(names.substring(comma + 1).replaceAll("^\\[|]:[0-9]+$", ""))) {
      address = names.substring(comma + 1);
      names = names.substring(0, comma);
    }
    List<Address> named = expand(names);
    List<Address> addresses = address == null ? named : expand(address);
    if (addresses.size() != named.size()) {
      throw new IllegalArgumentException(
          named.size()
              + " names have "
              + addresses.size()
              + " addresses; give each host a line, or use ranges of one length");
    }
    for (int i = 0; i < named.size(); i++) {
      if (named.get(i).port() != Address.DEFAULT_PORT
          && named.get(i).port() != addresses.get(i).port()) {
        throw new IllegalArgumentException(
            "the name and the address have different ports; put the port on the address");
      }
      add(new KnownHost(named.get(i).host(), addresses.get(i), key, account), number);
    }
  }

  private void add(KnownHost host, int number) {
    KnownHost earlier = hosts.putIfAbsent(host.name(), host);
    Integer earlierLine = lineOf.putIfAbsent(host.name(), number);
    if (earlier != null && !earlier.equals(host)) {
      throw new IllegalArgumentException(
          host.name()
              + " is already listed on line "
              + earlierLine
              + ", differently; keep one of them");
    }
    if (hosts.size() > HostNames.MAX_HOSTS) {
      throw new IllegalArgumentException("this is over the limit of 10,000 hosts; list fewer");
    }
  }

  private static List<Address> expand(String word) {
    Matcher parts = WITH_PORT.matcher(word);
    if (BRACKETED.matcher(word).matches() || !parts.matches()) {
      return List.of(Address.parse(word));
    }
    String port = Objects.requireNonNullElse(parts.group(2), "");
    return HostNames.expand(parts.group(1)).stream()
        .map(host -> Address.parse(host + port))
        .toList();
  }

  private static boolean isKeyPart(String word) {
    return KEY_TYPE.matcher(word.toLowerCase(Locale.ROOT)).matches()
        || KEY_ALONE.matcher(word).matches();
  }

  private static HostKey key(Deque<String> words) {
    String type = words.remove();
    if (!type.equals(HostKey.TYPE)) {
      throw new IllegalArgumentException(
          "did not expect "
              + Text.quote(type)
              + "; a line is NAME [ADDRESS[:PORT]] [user=ACCOUNT] [ssh-ed25519 KEY]");
    }
    HostKey key;
    try {
      key =
          HostKey.ofBlob(Base64.getDecoder().decode(Objects.requireNonNullElse(words.poll(), "")));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "the key is missing, cut short or damaged; `jobd init` on that host prints its whole line",
          e);
    }
    // Ignoring user= or a second key as a part of the comment would silently change who is trusted.
    if (words.stream().anyMatch(word -> word.startsWith("user=") || word.equals(HostKey.TYPE))) {
      throw new IllegalArgumentException(
          "user= goes before the key, and each host on a line of its own");
    }
    return key;
  }
}
