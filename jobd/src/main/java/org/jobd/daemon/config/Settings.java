package org.jobd.daemon.config;

import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigParseOptions;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostConfig;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.NoIncludes;
import org.jobd.jsh.text.Text;

/**
 * The contents of jobd.conf. A setting that is left out has a default, which may depend on the
 * machine.
 */
public record Settings(
    Optional<String> name,
    Optional<Address> listen,
    Optional<Address> http,
    Optional<Integer> slots,
    long memoryBytes,
    OptionalDouble speed,
    long lostAfterMillis,
    String serviceUser,
    long minUid,
    List<Bytes> shared,
    Map<String, TypeSettings> types,
    SitePolicy policy,
    boolean views,
    long viewCacheBytes,
    Map<String, NamedResource> resources,
    boolean enforceMemory,
    Set<String> controllers) {
  static final String DEFAULT_SERVICE_USER = "jobd";

  private static final int DEFAULT_MIN_UID = 1000;
  private static final int MAX_SLOTS = 4096;
  private static final long DEFAULT_VIEW_CACHE_BYTES = 5L << 30;
  private static final long DEFAULT_LOST_AFTER_MILLIS = 10_000;

  /**
   * Matches the parser's errors for a key with no value. HOCON takes the next line as the value,
   * and reports the error there.
   */
  private static final Pattern MISSING_VALUE =
      Pattern.compile("Cannot concatenate|Expecting .* got '='|Expecting a value .* end of file");

  /** One entry of {@code types}. */
  public record TypeSettings(
      int slots,
      long memoryBytes,
      Optional<Pattern> match,
      List<Bytes> wrap,
      int nice,
      JobTemplate template) {
    static final TypeSettings UNLIMITED =
        new TypeSettings(MAX_SLOTS, 0, Optional.empty(), List.of(), 0, JobTemplate.NONE);
  }

  public HostConfig hostConfig(int cpus) {
    Map<String, HostConfig.TypeLimit> limits = new HashMap<>();
    types.forEach(
        (type, set) ->
            limits.put(type, new HostConfig.TypeLimit(set.slots, set.memoryBytes, set.template)));
    Map<String, List<String>> items = new TreeMap<>();
    resources.forEach((name, resource) -> items.put(name, resource.items()));
    return new HostConfig(
        slots.orElse(cpus),
        speed,
        limits,
        lostAfterMillis,
        shared,
        policy.labels(),
        policy.idleForMillis(),
        items,
        controllers);
  }

  /** Returns the {@code match} of each type that has one, in the file's order. */
  public Map<String, Pattern> typePatterns() {
    Map<String, Pattern> rules = new LinkedHashMap<>();
    types.forEach((name, type) -> type.match.ifPresent(pattern -> rules.put(name, pattern)));
    return rules;
  }

  static Settings read(DaemonPaths paths) throws SetupException {
    return parse(paths.conf(), TrustedFile.readText(paths.conf(), paths));
  }

  static Settings parse(Path file, String text) throws SetupException {
    Section root =
        new Section(file, "", hocon(file, text))
            .allowing(
                "name",
                "listen",
                "http",
                "slots",
                "memory",
                "speed",
                "lost-after",
                "service-user",
                "min-uid",
                "shared",
                "types",
                "labels",
                "metrics",
                "scavenge",
                "profile",
                "views",
                "view-cache",
                "resources",
                "enforce-memory",
                "controllers");
    return new Settings(
        root.text("name", HostNames::normalize),
        root.text("listen", Address::parse),
        root.text("http", Settings::withPort),
        root.number("slots", 0, MAX_SLOTS),
        root.size("memory").orElse(Long.MAX_VALUE),
        root.decimal("speed", 0.01, 100).map(OptionalDouble::of).orElse(OptionalDouble.empty()),
        root.millis("lost-after", 2, 86_400).orElse(DEFAULT_LOST_AFTER_MILLIS),
        root.text("service-user", Settings::checkUserName).orElse(DEFAULT_SERVICE_USER),
        root.number("min-uid", 1, Integer.MAX_VALUE).orElse(DEFAULT_MIN_UID),
        root.list("shared", Settings::sharedPath),
        types(root.section("types")),
        SitePolicy.read(root),
        root.flag("views").orElse(true),
        root.size("view-cache").orElse(DEFAULT_VIEW_CACHE_BYTES),
        NamedResource.read(root),
        root.flag("enforce-memory").orElse(false),
        controllers(root));
  }

  private static Set<String> controllers(Section root) throws SetupException {
    List<String> hosts = root.list("controllers", HostNames::normalize);
    if (Set.copyOf(hosts).size() < hosts.size()) {
      throw root.error("controllers", "this names a host twice; name each once");
    }
    if (hosts.size() > ReplicaState.MAX_CONTROLLERS) {
      throw root.error(
          "controllers",
          "this is over the limit of "
              + ReplicaState.MAX_CONTROLLERS
              + " hosts; three are enough for most sites");
    }
    return Set.copyOf(hosts);
  }

  /**
   * Returns the name if it is a well-formed user name.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static String checkUserName(String name) {
    if (!name.matches("[A-Za-z0-9_][A-Za-z0-9_.@$-]{0,63}")) {
      throw new IllegalArgumentException(
          Text.quote(name) + " names no account; write a user's name, with no blanks");
    }
    return name;
  }

  private static Address withPort(String text) {
    if (!text.matches("(\\[.*]|[^:]*):[0-9]*")) {
      throw new IllegalArgumentException(
          Text.quote(text) + " needs an address and a port; write it as \"127.0.0.1:7080\"");
    }
    return Address.parse(text);
  }

  private static Bytes sharedPath(String path) {
    if (!path.startsWith("/")) {
      throw new IllegalArgumentException(Text.quote(path) + " must start with /");
    }
    return Bytes.of(path.replaceAll("/+", "/").replaceFirst("(?<=.)/$", ""));
  }

  private static Pattern regex(String text) {
    try {
      return Pattern.compile(text);
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException("not a regular expression: " + e.getDescription(), e);
    }
  }

  private static Map<String, TypeSettings> types(Optional<Section> block) throws SetupException {
    Map<String, TypeSettings> types = new LinkedHashMap<>();
    for (String name : block.map(Section::keys).orElse(List.of())) {
      Section all = block.orElseThrow();
      if (name.equals(JobTypes.LOCAL) || !JobTypes.isValid(name)) {
        throw all.error(
            name,
            Text.quote(name)
                + " cannot name a type; use letters, digits, '-' and '_', and not 'local'");
      }
      if (types.size() + JobTypes.BUILT_IN.size() >= HostConfig.MAX_TYPES) {
        throw all.error(
            name, "this is over the limit of " + HostConfig.MAX_TYPES + " types; use fewer");
      }
      Section type =
          all.section(name)
              .orElseThrow()
              .allowing("slots", "memory", "match", "wrap", "nice", "defaults", "ceilings");
      types.put(
          name,
          new TypeSettings(
              type.number("slots", 0, MAX_SLOTS).orElse(MAX_SLOTS),
              type.size("memory").orElse(0L),
              type.text("match", Settings::regex),
              type.list("wrap", Bytes::of),
              type.number("nice", 0, 19).orElse(0),
              SitePolicy.template(type)));
    }
    JobTypes.BUILT_IN.forEach(name -> types.putIfAbsent(name, TypeSettings.UNLIMITED));
    return types;
  }

  private static ConfigObject hocon(Path file, String text) throws SetupException {
    try {
      return ConfigFactory.parseString(
              text, ConfigParseOptions.defaults().setIncluder(new NoIncludes()))
          .resolve()
          .root();
    } catch (ConfigException e) {
      ConfigOrigin origin = e.origin();
      String cause = String.valueOf(e.getMessage()).replaceFirst("^String: [-0-9]*:? ?", "");
      if (cause.contains("may not be followed by token")
          || cause.contains("got wrong token: ':'")) {
        cause =
            cause.replaceFirst(" \\(if you intended.*", "")
                + "; write KEY = VALUE, with a value that holds ':' in \"quotes\"";
      }
      if (cause.contains("backslash followed by")) {
        cause =
            "in quotes a backslash must be doubled; or write the value in \"\"\"triple quotes\"\"\"";
      }
      if (MISSING_VALUE.matcher(cause).lookingAt()) {
        cause = "a value or a line break is missing here or above; write one KEY = VALUE a line";
      }
      int line =
          origin == null
              ? (int) text.lines().takeWhile(next -> !next.contains("include")).count() + 1
              : origin.lineNumber();
      throw new SetupException(file, Math.max(1, line), Text.shorten(cause, 400));
    } catch (StackOverflowError e) {
      throw new SetupException(file, 1, "the blocks are nested too deeply; look for missing }");
    }
  }
}
