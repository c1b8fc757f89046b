package org.jobd.jsh.slurm;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.jsh.text.Bytes;

/** The options of one call, in their order, and the words that are not options. */
public record SlurmOptions(List<SlurmOption> all, List<String> operands) {
  public boolean has(String name) {
    return last(name).isPresent();
  }

  public Optional<SlurmOption> last(String... names) {
    return all.stream()
        .filter(option -> List.of(names).contains(option.name()))
        .reduce((earlier, later) -> later);
  }

  public Optional<String> value(String name) {
    return last(name).map(SlurmOption::value);
  }

  /** Returns the count that an option gives, or 0 if it is absent. */
  public int count(String name) {
    return last(name).map(SlurmOption::count).orElse(0);
  }

  /**
   * Returns a test for being in an option's list, which everything passes if the option is absent.
   */
  public Predicate<String> filter(String name) {
    Optional<Set<String>> items =
        last(name)
            .map(
                option ->
                    option.items().stream()
                        .map(item -> new Bytes(item).toString())
                        .collect(toSet()));
    return item -> items.map(listed -> listed.contains(item)).orElse(true);
  }

  /** Returns these options, followed and so overridden by others. */
  public SlurmOptions then(SlurmOptions later) {
    return new SlurmOptions(
        Stream.concat(all.stream(), later.all.stream()).toList(), later.operands);
  }
}
