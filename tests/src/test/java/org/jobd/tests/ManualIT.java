package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows the links of README.md and the pages under docs/. */
class ManualIT {
  private static final Path REPOSITORY = Path.of("..").toAbsolutePath().normalize();
  private static final Pattern FENCED_CODE = Pattern.compile("(?ms)^```.*?^```$");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?![a-z]+:)([^)\\s]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

  /** The anchor is empty in a link to a whole file. */
  private record Link(Path page, Path target, String anchor) {
    static Link of(Path page, String destination) {
      String[] parts = destination.split("#", 2);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]).normalize();
      return new Link(page, target, parts.length == 2 ? parts[1] : "");
    }

    boolean isBroken() {
      return !Files.exists(target) || (!anchor.isEmpty() && !anchors(target).contains(anchor));
    }
  }

  private static List<Path> pages(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root.resolve("docs"))) {
      return files.filter(file -> file.toString().endsWith(".md")).toList();
    }
  }

  private static Stream<String> find(Pattern pattern, Path page) {
    String prose = FENCED_CODE.matcher(Disk.read(page)).replaceAll("");
    return pattern.matcher(prose).results().map(match -> match.group(1));
  }

  private static Stream<Link> links(Path page) {
    return find(RELATIVE_LINK, page).map(destination -> Link.of(page, destination));
  }

  /** Returns the anchors that GitHub makes of a page's headings. */
  private static List<String> anchors(Path page) {
    return find(HEADING, page)
        .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  @Test
  void theInternalsPageNamesOnlySourceFilesThatExist() {
    Path page = REPOSITORY.resolve("docs/internals.md");
    Stream<String> classes =
        find(Pattern.compile("`((?:jsh|daemon)(?:\\.[a-z]+)*\\.[A-Z]\\w+)`"), page)
            .map(name -> "java/org/jobd/" + name.replace('.', '/') + ".java");
    Stream<String> cFiles = find(Pattern.compile("`([a-z/]+\\.c)`"), page).map(name -> "c/" + name);
    assertThat(Stream.concat(classes, cFiles))
        .isNotEmpty()
        .allMatch(
            file ->
                Stream.of("jsh", "jobd")
                    .anyMatch(
                        module -> Files.exists(REPOSITORY.resolve(module + "/src/main/" + file))));
  }

  private static List<Link> brokenLinks(Path root) throws IOException {
    return Stream.concat(Stream.of(root.resolve("README.md")), pages(root).stream())
        .flatMap(ManualIT::links)
        .filter(Link::isBroken)
        .toList();
  }

  @Test
  void everyLinkResolves() throws IOException {
    assertThat(brokenLinks(REPOSITORY)).isEmpty();
  }

  @Test
  void everyLinkResolvesInTheInstalledManual() throws IOException {
    assertThat(brokenLinks(Path.of("../target/dist/share/doc/jobd"))).isEmpty();
  }

  @Test
  void theReadmeLinksToEveryPage() throws IOException {
    assertThat(links(REPOSITORY.resolve("README.md")).map(Link::target))
        .containsAll(pages(REPOSITORY));
  }

  @Test
  void aMissingFileOrAnchorCountsAsBroken(@TempDir Path root) throws IOException {
    Disk.write(root.resolve("README.md"), "[a](docs/a.md#the-jobsdb-file) [b](docs/b.md)\n");
    Disk.write(root.resolve("docs/a.md"), "# The `jobs.db` file\n```\n# code\n```\n[c](#code)\n");
    assertThat(brokenLinks(root))
        .containsExactly(
            new Link(root.resolve("README.md"), root.resolve("docs/b.md"), ""),
            new Link(root.resolve("docs/a.md"), root.resolve("docs/a.md"), "code"));
  }
}
