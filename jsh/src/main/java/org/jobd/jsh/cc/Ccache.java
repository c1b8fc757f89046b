package org.jobd.jsh.cc;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * Finds the commands that lead to ccache. Such a command runs in place, where the cache is, and
 * ccache itself calls jsh for each compile that it has no result for.
 */
public final class Ccache {
  private static final String NAME = "ccache";
  private static final String PREFIX_VARIABLE = "CCACHE_PREFIX";
  private static final int MAX_REMEMBERED = 256;

  /** A compiler's name is looked up once for each build of jmake. */
  private record Key(String user, Bytes build, Bytes path, String compiler) {}

  private final Map<Key, Boolean> isLink = new HashMap<>();

  /** Answers whether a command names ccache, or a compiler that is a link to it. */
  public void isCalledBy(Caller caller, CommandForm form, Consumer<Boolean> answer) {
    TypeGuess commands = new TypeGuess(form.commands());
    String compiler = commands.compiler().orElse("");
    boolean isNamed = commands.mentions(NAME);
    if (isNamed || compiler.isEmpty()) {
      answer.accept(isNamed);
      return;
    }
    Environment environment = caller.invocation().environment();
    Key key =
        new Key(
            caller.user(), environment.get(Build.ID_VARIABLE), environment.get("PATH"), compiler);
    Boolean known = isLink.get(key);
    if (known != null) {
      answer.accept(known);
      return;
    }
    FirstWord.realPath(
        caller,
        new Bytes(compiler),
        program -> {
          boolean found = program.filter(path -> path.basename().is(NAME)).isPresent();
          if (isLink.size() == MAX_REMEMBERED) {
            isLink.clear();
          }
          if (!key.build.isEmpty()) {
            isLink.put(key, found);
          }
          answer.accept(found);
        });
  }

  /** Returns whether ccache has called jsh as its prefix. It turns itself off for its children. */
  public static boolean isCaller(Environment environment) {
    return environment.has(PREFIX_VARIABLE) && environment.has("CCACHE_DISABLE");
  }

  /** Has ccache put jsh before the compiler, unless the user has given it a prefix already. */
  public static Environment withJshAsPrefix(Environment environment, Invocation invocation) {
    // ccache splits its prefix at blanks. jmake calls its helpers by a path that has none.
    return environment.has(PREFIX_VARIABLE)
        ? environment
        : Stream.of(
                Bytes.of(System.getProperty("jobd.home", "") + "/bin/jsh"),
                new Bytes(Paths.dirname(invocation.argv().get(0)).latin1() + "/../bin/jsh"))
            .filter(path -> path.latin1().startsWith("/") && !path.latin1().contains(" "))
            .findFirst()
            .map(jsh -> environment.with(PREFIX_VARIABLE, jsh))
            .orElse(environment);
  }
}
