package org.jobd.daemon.model;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;

/** Where a daemon listens. The host is a name or an IP address, and is never looked up here. */
public record Address(String host, int port) {
  public static final int DEFAULT_PORT = 7022;

  private static final Pattern BRACKETED = Pattern.compile("\\[([^\\[\\]]*)](?::(.*))?");
  private static final Pattern DOTTED = Pattern.compile("[0-9.]+");
  private static final Pattern IPV4 =
      Pattern.compile("((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])(\\.(?=.)|$)){4}");
  private static final Pattern HEXTET = Pattern.compile("[0-9a-f]{1,4}");
  private static final Pattern ZONE = Pattern.compile("%[\\w.-]{1,15}$");

  /**
   * Reads {@code HOST}, {@code HOST:PORT}, {@code [HOST]:PORT} or a bare IPv6 address.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static Address parse(String text) {
    Matcher bracketed = BRACKETED.matcher(text);
    if (bracketed.matches()) {
      return new Address(
          host(bracketed.group(1)),
          bracketed.group(2) == null ? DEFAULT_PORT : port(bracketed.group(2)));
    }
    int colon = text.indexOf(':');
    return colon >= 0 && colon == text.lastIndexOf(':')
        ? new Address(host(text.substring(0, colon)), port(text.substring(colon + 1)))
        : new Address(host(text), DEFAULT_PORT);
  }

  /** Returns whether the text is an IP address rather than a host name. */
  public static boolean isNumeric(String host) {
    return host.contains(":") || IPV4.matcher(host).matches();
  }

  public boolean isWildcard() {
    return host.equals("0.0.0.0") || host.equals("::");
  }

  public boolean isLoopback() {
    return (host.startsWith("127.") && isNumeric(host))
        || host.equals("::1")
        || host.equals("localhost");
  }

  private static String host(String text) {
    if (text.contains(":")) {
      if (!isIpv6(ZONE.matcher(text).replaceFirst("").toLowerCase(Locale.ROOT))) {
        throw new IllegalArgumentException(
            Text.quote(text) + " is not an IPv6 address; write one with its port as [::1]:7022");
      }
      return text.contains("%") ? text : text.toLowerCase(Locale.ROOT);
    }
    if (DOTTED.matcher(text).matches() && !IPV4.matcher(text).matches()) {
      throw new IllegalArgumentException(
          Text.quote(text) + " is not an address; write one with its port as 192.0.2.10:7022");
    }
    return HostNames.normalize(text);
  }

  private static boolean isIpv6(String text) {
    int last = text.lastIndexOf(':') + 1;
    String hextets =
        IPV4.matcher(text.substring(last)).matches() ? text.substring(0, last) + "0:0" : text;
    String[] halves = hextets.split("::", -1);
    List<String> groups =
        Arrays.stream(halves)
            .filter(half -> !half.isEmpty())
            .flatMap(half -> Arrays.stream(half.split(":", -1)))
            .toList();
    return groups.stream().allMatch(HEXTET.asMatchPredicate())
        && (halves.length == 1 ? groups.size() == 8 : halves.length == 2 && groups.size() < 8);
  }

  private static int port(String text) {
    int port = text.matches("[0-9]{1,5}") ? Integer.parseInt(text) : 0;
    if (port < 1 || port > 65535) {
      throw new IllegalArgumentException(
          Text.quote(text) + " is not a port; use a number from 1 to 65535");
    }
    return port;
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
