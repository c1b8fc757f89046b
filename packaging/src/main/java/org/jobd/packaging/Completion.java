package org.jobd.packaging;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine.Model.CommandSpec;

/**
 * Generates bash completion with picocli, adapted for commands that take file names and other
 * commands.
 */
final class Completion {
  private static final String COMMAND_LINE =
      """

      # Options end at the first word that is not one. That is a command, and files follow it.
      function _complete_jsh_line() {
        local at=1 word=${COMP_WORDS[COMP_CWORD]}
        while ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} == -* ]]; do
          case ${COMP_WORDS[at]} in %s) at=$((at + 2)) ;; *) at=$((at + 1)) ;; esac
        done
        if ((at != COMP_CWORD)) || [[ $word == */* ]]; then
          COMPREPLY=()
        elif [[ $word == -* ]]; then
          _complete_jsh
        else
          mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
      }
      complete -F _complete_jsh_line -o default jsh
      """;

  private Completion() {}

  static String bash(CommandSpec command) {
    // picocli turns off file name completion wherever an option takes a value.
    String script =
        AutoComplete.bash(command.name(), command.commandLine())
            .replaceAll("(?m)^.*compopt \\+o default\n", "");
    if (!command.name().equals("jsh")) {
      return script;
    }
    return script
        + COMMAND_LINE.formatted(
            command.options().stream()
                .filter(option -> option.arity().min() > 0)
                .flatMap(option -> Stream.of(option.names()))
                .collect(joining("|")));
  }
}
