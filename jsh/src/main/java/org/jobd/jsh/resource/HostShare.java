package org.jobd.jsh.resource;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** The number of ranks of a multi-host job that one host runs. */
public record HostShare(String host, int ranks) {
  /** Parses the result of {@link #join}. */
  public static List<HostShare> split(String text) {
    return Stream.of(text.split(" "))
        .filter(word -> word.contains("*"))
        .map(
            word ->
                new HostShare(
                    word.substring(0, word.indexOf('*')),
                    Integer.parseInt(word.substring(word.indexOf('*') + 1))))
        .toList();
  }

  public static String join(List<HostShare> shares) {
    return shares.stream().map(share -> share.host + "*" + share.ranks).collect(joining(" "));
  }

  /** Returns an MPI host file: one line for each rank, which names the rank's host. */
  public static String hostFile(List<HostShare> shares) {
    return shares.stream().map(share -> (share.host + "\n").repeat(share.ranks)).collect(joining());
  }
}
