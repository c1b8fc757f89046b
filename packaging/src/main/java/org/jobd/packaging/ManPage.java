package org.jobd.packaging;

import static java.util.stream.Collectors.joining;

import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * The man page of a command and its subcommands, in roff. picocli's own generator writes AsciiDoc,
 * and converting that would need Ruby.
 */
record ManPage(CommandSpec command, String version) {
  String render() {
    String name = command.name();
    StringBuilder page =
        new StringBuilder(
            ".TH " + name.toUpperCase(Locale.ROOT) + " 1 \"\" \"jobd " + version + "\"\n");
    page.append(".SH NAME\n" + name + " \\- " + text(command.usageMessage().description()));
    page.append(".SH SYNOPSIS\n" + synopsis(command))
        .append(".SH OPTIONS\n" + options(command, true));
    if (!command.subcommands().isEmpty()) {
      page.append(".SH COMMANDS\n");
    }
    for (CommandLine subcommand : command.subcommands().values()) {
      CommandSpec spec = subcommand.getCommandSpec();
      if (!spec.usageMessage().hidden()) {
        page.append(
            ".SS "
                + spec.name()
                + "\n"
                + synopsis(spec)
                + ".PP\n"
                + text(spec.usageMessage().description())
                + options(spec, false)
                + notes(spec, ".PP\n"));
      }
    }
    String others =
        Stream.of("jsh", "jmake", "jobctl", "jobd")
            .filter(other -> !other.equals(name))
            .map(other -> "\\fB" + other + "\\fP(1)")
            .collect(joining(", "));
    return page
        + notes(command, ".SH NOTES\n")
        + ".SH SEE ALSO\n"
        + others
        + ", and the manual in \\fIshare/doc/jobd\\fP.\n";
  }

  private static String synopsis(CommandSpec spec) {
    String lines = new Help(spec, Help.defaultColorScheme(Help.Ansi.OFF)).synopsis(0);
    return ".nf\n"
        + lines.lines().map(line -> escape(line.strip()) + "\n").collect(joining())
        + ".fi\n";
  }

  private static String options(CommandSpec spec, boolean withHelp) {
    StringBuilder list = new StringBuilder();
    for (OptionSpec option : spec.options()) {
      if (!option.hidden() && (withHelp || !(option.usageHelp() || option.versionHelp()))) {
        String value =
            option.arity().max() == 0 ? "" : " \\fI" + escape(option.paramLabel()) + "\\fP";
        list.append(
            ".TP\n\\fB"
                + escape(String.join(", ", option.names()))
                + "\\fP"
                + value
                + "\n"
                + text(option.description()));
      }
    }
    return list.toString();
  }

  private static String notes(CommandSpec spec, String heading) {
    return spec.usageMessage().footer().length == 0
        ? ""
        : heading
            + Stream.of(spec.usageMessage().footer())
                .filter(line -> !line.isBlank())
                .map(ManPage::text)
                .collect(joining(".PP\n"));
  }

  private static String text(String... lines) {
    return escape(String.join(" ", lines).replace("%n", " ").replaceAll("\\s+", " ").strip())
        + "\n";
  }

  private static String escape(String text) {
    return text.replace("\\", "\\e")
        .replace("-", "\\-")
        .replace("'", "\\(aq")
        .replace("`", "\\(ga")
        .replaceFirst("^\\.", "\\\\&.");
  }
}
