package org.jobd.jsh.slurm;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Sizes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/**
 * One of Slurm's options, as it was written.
 *
 * @param name its full long name, without dashes
 * @param location where it was written, as a prefix for messages; empty for the command line
 */
public record SlurmOption(
    String name, String spelling, Optional<String> argument, String location) {
  /** Returns the argument, or an empty string if there is none. */
  public String value() {
    return argument.orElse("");
  }

  public String text() {
    return spelling
        + argument.map(value -> (spelling.startsWith("--") ? "=" : " ") + value).orElse("");
  }

  /** Returns the items of a value that is a list with commas. */
  public List<String> items() {
    return Stream.of(value().split(","))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .toList();
  }

  /** Returns the value, which must match the pattern. */
  public String require(String pattern, String remedy) {
    if (!value().matches(pattern)) {
      throw refusal(remedy);
    }
    return value();
  }

  /** Returns the value as a whole number above 0. */
  public int count() {
    return Integer.parseInt(require("0*[1-9][0-9]{0,3}", "give a whole number from 1 to 9999"));
  }

  /** Returns the value as bytes. In Slurm a bare number means megabytes. */
  public long size() {
    return Sizes.parse(
        require("(?i)[0-9]{1,9}(\\.[0-9]{1,6})?([KMGT]i?B?)?", "write a size such as 500M or 4G")
            .replaceFirst("[0-9]$", "$0M"));
  }

  /** Returns the hosts that the value names. */
  public Set<String> hosts() {
    try {
      return new LinkedHashSet<>(HostNames.expand(new Bytes(value()).toString()));
    } catch (IllegalArgumentException e) {
      throw new UsageException(location + spelling + ": " + e.getMessage());
    }
  }

  public UsageException refusal(String remedy) {
    return error("cannot be obeyed here; " + remedy);
  }

  public UsageException error(String causeAndRemedy) {
    return new UsageException(location + quote(text()) + " " + causeAndRemedy);
  }

  public static String quote(String word) {
    return Text.quote(new Bytes(word).toString());
  }
}
