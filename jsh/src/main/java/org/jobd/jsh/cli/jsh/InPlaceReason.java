package org.jobd.jsh.cli.jsh;

/** Why a command runs in place, and not as a job. */
enum InPlaceReason {
  RECURSIVE_MAKE("it is a recursive make"),
  MARKED_RECURSIVE("the makefile marks it with +"),
  STARTS_NINJA("it starts Ninja, whose own commands become jobs"),
  CONSOLE_POOL("it is in Ninja's console pool"),
  INSIDE_JOB("it is inside a job"),
  OTHER_DESCRIPTOR("it names a descriptor that only this host has"),
  SHELL_FUNCTION("it is a $(shell) call"),
  TEMPORARY_TARGET("its target is a temporary file"),
  LOCAL_TYPE("its type is local"),
  TRIVIAL("it is trivial, or a rule makes it local"),
  CALLS_JSH("it calls jsh itself"),
  CALLS_CCACHE("it calls ccache, which sends only its misses to other hosts");

  final String text;

  InPlaceReason(String text) {
    this.text = text;
  }
}
