package org.jobd.jsh.cli.jsh;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Hosts;
import org.jobd.jsh.cc.Ccache;
import org.jobd.jsh.cc.CompileInterception;
import org.jobd.jsh.cc.CompileReader;
import org.jobd.jsh.cc.NativeOptions;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.make.JobWindow;
import org.jobd.jsh.make.MakeFlags;
import org.jobd.jsh.make.PlusLines;
import org.jobd.jsh.make.Recipe;
import org.jobd.jsh.make.RecipeContext;
import org.jobd.jsh.make.SubMake;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Invocation.FileKind;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Launch.StreamKind;
import org.jobd.jsh.process.NamedPaths;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeGuess;
import org.jobd.jsh.shell.TypeRules;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * One command for jsh to run. Decides whether the command runs in place or as a job, and builds the
 * job's request.
 */
final class JshCall {

  private static final int MAX_FULL_NAME_LENGTH = 80;
  private static final Pattern OTHER_DESCRIPTOR =
      Pattern.compile("(^|=)/(dev|proc/self)/fd/([3-9]|[1-9][0-9]+)$");

  /** What calls find out through their launchers, and remember for later calls. */
  record Lookups(PlusLines plusLines, Ccache ccache) {}

  private final Invocation invocation;
  private final JshOptions options;
  private final CommandForm form;
  private final RecipeContext context;
  private final @Nullable Recipe recipe;
  private final boolean insideJob;

  JshCall(Invocation invocation, JshOptions options, CommandForm form, RecipeContext context) {
    this.invocation = invocation;
    this.options = options;
    this.form = form;
    this.context = context;
    this.recipe = options.has(JshOptions.Flag.RSH) ? null : Recipe.of(invocation, form, context);
    this.insideJob = invocation.environment().has("JOBD_JOB");
  }

  void execute(Hosts cluster, Caller caller, Lookups lookups) {
    if (!options.user().isEmpty() && !options.user().equals(caller.user())) {
      throw new UsageException(
          "jobs run as you, "
              + caller.user()
              + ", and not as "
              + Text.quote(options.user())
              + "; leave the user out");
    }
    Set<String> hosts = JshOptions.hostsOrDefault(options.hosts(), invocation.environment());
    if (options.has(JshOptions.Flag.ALL)) {
      Request request =
          request(
              caller.user(),
              typeForAll(),
              JshOptions.hostsForAll(cluster, hosts, options.requirements()),
              Optional.empty(),
              Request.Fallback.NONE,
              Request.ViewPolicy.NO_VIEW);
      caller.runTasks(
          request,
          TaskSet.onEachHost(
              request.constraints(),
              options.has(JshOptions.Flag.GATHER)
                  ? TaskSet.Output.GATHERED
                  : TaskSet.Output.LINES));
      return;
    }
    InPlaceReason why = whyInPlace();
    String type = why != null ? JobTypes.LOCAL : type(cluster.typeRules());
    boolean isBuildStep = JobTypes.isBuildStep(type);
    boolean namesCcache =
        type.equals(JobTypes.DEFAULT)
            && recipe != null
            && recipe.form().line().latin1().contains("ccache");
    if (isShipped()) {
      submit(cluster, caller, type.equals(JobTypes.LOCAL) ? JobTypes.DEFAULT : type, hosts);
    } else if (type.equals(JobTypes.LOCAL)) {
      boolean guessed = !context.equals(RecipeContext.NONE) && context.type().isEmpty();
      runInPlace(
          caller, why != null ? why : guessed ? InPlaceReason.TRIVIAL : InPlaceReason.LOCAL_TYPE);
    } else if (JobTypes.BUILT_IN.contains(type) && callsJsh()) {
      runInPlace(caller, InPlaceReason.CALLS_JSH);
    } else {
      Runnable asJob = () -> submit(cluster, caller, type, hosts);
      Runnable unlessMarked =
          recipe != null && recipe.cannotDetectPlus() && !type.equals(JobTypes.GCC)
              ? () ->
                  lookups.plusLines.isMarked(
                      caller,
                      requireNonNull(recipe).form().line(),
                      inPlaceOr(caller, InPlaceReason.MARKED_RECURSIVE, asJob))
              : asJob;
      if ((isBuildStep || namesCcache) && isOrdinary()) {
        lookups.ccache.isCalledBy(
            caller, form, inPlaceOr(caller, InPlaceReason.CALLS_CCACHE, unlessMarked));
      } else {
        unlessMarked.run();
      }
    }
  }

  /** Returns whether no option says where or how the command is to run. */
  private boolean isOrdinary() {
    return !options.choosesHosts()
        && options.directory().isEmpty()
        && !options.has(JshOptions.Flag.RSH)
        && !options.has(JshOptions.Flag.TTY)
        && !options.has(JshOptions.Flag.VIEW);
  }

  private boolean callsJsh() {
    return recipe != null
        && isOrdinary()
        && recipe.form().line().latin1().contains("jsh")
        && new TypeGuess(form.commands()).calls(Set.of("jsh"));
  }

  /** Returns what follows the answer to whether this reason holds. */
  private Consumer<Boolean> inPlaceOr(Caller caller, InPlaceReason why, Runnable otherwise) {
    return holds ->
        Jsh.reportingUsageErrors(caller, holds ? () -> runInPlace(caller, why) : otherwise);
  }

  private void runInPlace(Caller caller, InPlaceReason why) {
    if (options.has(JshOptions.Flag.VERBOSE)) {
      caller.printError("jsh", "running in place: " + why.text);
    }
    caller.recordInPlace(why.text);
    boolean recursive =
        why == InPlaceReason.MARKED_RECURSIVE || (recipe != null && recipe.isRecursive());
    Program program = program();
    if (recursive
        && recipe != null
        && invocation.environment().has(Build.ID_VARIABLE)
        && !context.equals(RecipeContext.NONE)) {
      SubMake subMake =
          new SubMake(Paths.resolve(Paths.dirname(invocation.argv().get(0)), new Bytes("jsh.mk")));
      program =
          new JshCall(
                  invocation.with(subMake.patchEnvironment(invocation.environment())),
                  options,
                  subMake.patchLine(recipe.form()),
                  context)
              .program();
      if (SubMake.mayDropJshMk(recipe.form()) || recipe.spendsTokensHere()) {
        program = program.withEnvironment(JobWindow.unraised(program.environment()));
      }
      if (SubMake.mayDropJshMk(recipe.form())) {
        caller.warnOnce(
            "a recipe may take MAKEFILES from its sub-make, which then builds on this host alone; pass that variable on");
      }
    }
    if (recursive) {
      program = program.withEnvironment(MakeFlags.withOpenJobserver(program.environment()));
    }
    if (recipe != null && recipe.startsNinja()) {
      program = program.withEnvironment(recipe.forNinja(program.environment()));
    }
    if (why == InPlaceReason.CALLS_CCACHE) {
      program = program.withEnvironment(Ccache.withJshAsPrefix(program.environment(), invocation));
    }
    if (!context.equals(RecipeContext.NONE) && !recursive && mayBeHeavy(why)) {
      caller.execInTurn(program);
    } else {
      caller.exec(
          new ToLauncher.Exec(program, options.directory(), options.has(JshOptions.Flag.NO_STDIN)));
    }
  }

  private boolean mayBeHeavy(InPlaceReason why) {
    return switch (why) {
      case RECURSIVE_MAKE,
          MARKED_RECURSIVE,
          STARTS_NINJA,
          CONSOLE_POOL,
          INSIDE_JOB,
          SHELL_FUNCTION ->
          false;
      case OTHER_DESCRIPTOR, TEMPORARY_TARGET, LOCAL_TYPE, TRIVIAL, CALLS_JSH, CALLS_CCACHE ->
          !new TypeGuess(form.commands()).isTrivial();
    };
  }

  /**
   * Submits the command as a job. A job that generates code for the CPU that it runs on is kept on
   * this host, unless the job is clearly meant for another host.
   */
  private void submit(Hosts cluster, Caller caller, String type, Set<String> hosts) {
    HostStatus self = cluster.self();
    boolean offeredHere = self.record() == null || self.record().capacity(type) > 0;
    boolean isBuildStep = JobTypes.isBuildStep(type);
    boolean meantForAnotherHost =
        options.has(JshOptions.Flag.RSH)
            || (!options.directory().isEmpty() && options.choosesHosts())
            || (!isBuildStep && options.needsSpecialHost())
            || (!offeredHere && !JobTypes.BUILT_IN.contains(type));
    boolean callerCanRunIt =
        options.directory().isEmpty()
            && !isShipped()
            && !options.has(JshOptions.Flag.RSH)
            && !options.has(JshOptions.Flag.TTY);
    boolean needsAnotherHost =
        options.needsSpecialHost() || (!offeredHere && !JobTypes.BUILT_IN.contains(type));
    Request.ViewPolicy viewPolicy =
        !callerCanRunIt || !ViewChoice.allows(options, invocation, form, type, recipe != null)
            ? Request.ViewPolicy.NO_VIEW
            : needsAnotherHost
                ? Request.ViewPolicy.NEVER_HERE
                : ViewChoice.isPreferred(invocation, form, context)
                    ? Request.ViewPolicy.PREFERRED
                    : Request.ViewPolicy.REPEAT_HERE;
    Consumer<Optional<String>> run =
        whyOnlyHere -> {
          boolean onlyOtherHostsOfferType =
              !offeredHere
                  && (isBuildStep || (recipe != null && type.equals(JobTypes.DEFAULT)))
                  && !options.needsSpecialHost()
                  && (hosts.isEmpty() || hosts.contains(self.name()));
          Request.Fallback fallback =
              callerCanRunIt
                      && !JshOptions.reservesMore(options.resources())
                      && (whyOnlyHere.isPresent() || onlyOtherHostsOfferType)
                  ? Request.Fallback.RUN_HERE
                  : Request.Fallback.NONE;
          Jsh.reportingUsageErrors(
              caller,
              () ->
                  caller.run(
                      request(
                          caller.user(),
                          type,
                          whyOnlyHere.isPresent() ? Set.of(self.name()) : hosts,
                          whyOnlyHere,
                          fallback,
                          whyOnlyHere.isPresent() ? Request.ViewPolicy.NO_VIEW : viewPolicy)));
        };
    if (meantForAnotherHost) {
      run.accept(Optional.empty());
    } else {
      NativeOptions.find(
          caller,
          form,
          invocation.environment(),
          isBuildStep || recipe != null || !options.choosesHosts(),
          run);
    }
  }

  private @Nullable InPlaceReason whyInPlace() {
    if (isShipped()) {
      return null;
    }
    if (recipe != null && recipe.isRecursive()) {
      return InPlaceReason.RECURSIVE_MAKE;
    }
    if (recipe != null && recipe.startsNinja()) {
      return InPlaceReason.STARTS_NINJA;
    }
    if (context.source() == RecipeContext.Source.NINJA_CONSOLE) {
      return InPlaceReason.CONSOLE_POOL;
    }
    if (options.choosesHosts()) {
      return null;
    }
    if (insideJob) {
      return InPlaceReason.INSIDE_JOB;
    }
    if (usesOtherDescriptors()) {
      return InPlaceReason.OTHER_DESCRIPTOR;
    }
    if (recipe != null && recipe.isShellFunction()) {
      return InPlaceReason.SHELL_FUNCTION;
    }
    return context.targetIsTemporary(invocation.environment())
        ? InPlaceReason.TEMPORARY_TARGET
        : null;
  }

  private boolean isShipped() {
    return !options.files().equals(TransferSpec.NONE);
  }

  /** Returns whether the command names a descriptor above 2, as {@code diff <(a) <(b)} does. */
  private boolean usesOtherDescriptors() {
    for (Bytes word : form.summary()) {
      if (word.latin1().contains("/fd/") && OTHER_DESCRIPTOR.matcher(word.latin1()).find()) {
        return true;
      }
    }
    return false;
  }

  private String type(Map<String, Pattern> rules) {
    boolean viaJshMk = !context.equals(RecipeContext.NONE);
    String given = viaJshMk ? context.type() : options.type();
    if (options.has(JshOptions.Flag.RSH)) {
      return given.isEmpty() ? JobTypes.DEFAULT : given;
    }
    if (given.isEmpty() && !viaJshMk) {
      given = invocation.environment().get("JSH_TYPE").toString();
      // Hosts named on the command line override JSH_TYPE=local. Hosts named in make's SHELL do
      // not, because there JSH_TYPE may be set for one target.
      given = given.equals(JobTypes.LOCAL) && options.choosesHosts() && recipe == null ? "" : given;
    } else if (given.equals(JobTypes.LOCAL) && options.choosesHosts()) {
      throw new UsageException(
          "-t local runs here, and -H or --require says where to run; give one of them");
    }
    return given.isEmpty() ? TypeRules.typeOf(form, rules, viaJshMk) : given;
  }

  /**
   * Returns the type for {@code --all}. A guess could name a type that some host does not offer.
   */
  private String typeForAll() {
    String given = JshOptions.typeOrDefault(options.type(), invocation.environment());
    return given.isEmpty() || given.equals(JobTypes.LOCAL) ? JobTypes.DEFAULT : given;
  }

  private Program program() {
    Environment environment =
        context.equals(RecipeContext.NONE)
            ? invocation.environment()
            : RecipeContext.withoutRecipeVariables(invocation.environment());
    if (!options.directory().isEmpty()) {
      environment = environment.with("PWD", directory());
    }
    if (options.has(JshOptions.Flag.RSH)) {
      // ssh always sets these. The executing host replaces them with the user's own there.
      environment = environment.has("HOME") ? environment : environment.with("HOME", "/");
      environment =
          environment.has("SHELL")
              ? environment
              : environment.with("SHELL", JshOptions.DEFAULT_SHELL);
    }
    Bytes shell = JshOptions.shellOrDefault(options.shell(), environment);
    List<Bytes> words =
        recipe != null && shell.equals(JshOptions.DEFAULT_SHELL) ? recipe.simpleWords() : null;
    if (words != null) {
      return new Program(words, RecipeContext.restoreNonShellVariables(environment), Bytes.EMPTY);
    }
    boolean refuseScripts =
        options.has(JshOptions.Flag.NO_STDIN) && form instanceof CommandForm.Words;
    return form.program(refuseScripts ? Program.REFUSE_SCRIPTS : shell, environment);
  }

  private Request request(
      String user,
      String type,
      Set<String> hosts,
      Optional<String> whyOnlyHere,
      Request.Fallback fallback,
      Request.ViewPolicy viewPolicy) {
    List<Bytes> namedPaths =
        isShipped() || options.has(JshOptions.Flag.RSH)
            ? List.of()
            : NamedPaths.of(form.summary(), form instanceof CommandForm.Shell);
    boolean rsh = options.has(JshOptions.Flag.RSH);
    boolean inWorkingDirectory = options.directory().isEmpty() && !rsh && !isShipped();
    Bytes directory =
        isShipped()
            ? Launch.Location.SCRATCH
            : rsh && options.directory().isEmpty() ? Launch.Location.HOME : directory();
    if (directory.isEmpty()) {
      throw new UsageException(
          "the current directory is gone; change to another, or name one with -C");
    }
    Program program = program();
    Launch launch =
        new Launch(
            program.withEnvironment(
                RecipeContext.withoutBuildVariables(
                    MakeFlags.withoutJobserver(program.environment()))),
            invocation.umask(),
            invocation.ignoredSignals(),
            streams(type),
            new Launch.Location(
                directory,
                isShipped() ? List.of() : NamedPaths.sortedUnion(context.inputs(), namedPaths),
                List.of()));
    boolean takesNoSlot = insideJob || rsh || options.has(JshOptions.Flag.ALL);
    int slots =
        takesNoSlot && !JshOptions.reservesMore(options.resources())
            ? 0
            : options.resources().cpus();
    Constraints constraints =
        new Constraints(
            user,
            type,
            hosts,
            slots,
            inWorkingDirectory ? List.of(invocation.directory()) : List.of(),
            "",
            false,
            rsh && invocation.environment().has(BatchCommand.HOST_FILE)
                ? ResourceRequest.RANK
                : options.resources());
    TransferSpec transferSpec =
        whyOnlyHere.isPresent() && !isShipped()
            ? new TransferSpec.ThisHostOnly(whyOnlyHere.get())
            : inWorkingDirectory
                    && !insideJob
                    && !JshOptions.reservesMore(options.resources())
                    && !options.has(JshOptions.Flag.ALL)
                    && !options.has(JshOptions.Flag.TTY)
                ? compileTransferSpec(program, type, hosts)
                : options.files();
    RecipeContext files =
        !context.equals(RecipeContext.NONE)
            ? context
            : transferSpec instanceof TransferSpec.OneCompile oneCompile
                ? RecipeContext.ofCompiler(form, oneCompile.compile().output())
                : inWorkingDirectory && ViewChoice.hasUnnamedInputs(invocation, form)
                    ? RecipeContext.ofCompiler(form, Bytes.EMPTY)
                    : context;
    return new Request(
        name(transferSpec),
        constraints,
        launch,
        options.has(JshOptions.Flag.VERBOSE),
        context.target(),
        transferSpec instanceof TransferSpec.HasCompile withCompile
                && !withCompile.compile().source().isEmpty()
            ? withCompile.compile().source()
            : context.prerequisites().stream().findFirst().orElse(Bytes.EMPTY),
        files.directoriesToCheck(directory),
        NamedPaths.sortedUnion(List.of(files.target()), namedPaths),
        transferSpec,
        fallback,
        viewPolicy);
  }

  /**
   * Returns the job's name for listings. A long compile is named without its options, which are
   * much the same for every file and would crowd out the source file's name.
   */
  private String name(TransferSpec transferSpec) {
    Compile compile =
        transferSpec instanceof TransferSpec.HasCompile withCompile ? withCompile.compile() : null;
    String fullName = form.name();
    return compile == null
            || compile.source().isEmpty()
            || fullName.length() <= MAX_FULL_NAME_LENGTH
        ? fullName
        : new CommandForm.Words(
                List.of(compile.compiler().basename(), new Bytes("... -c"), compile.source()))
            .name();
  }

  private TransferSpec compileTransferSpec(Program program, String type, Set<String> hosts) {
    List<Bytes> argv = program.argv();
    Compile compile =
        CompileReader.isCompiler(argv.get(0).latin1())
            ? CompileReader.read(argv.stream().map(Bytes::latin1).toList(), program.environment())
            : null;
    if (compile != null) {
      return new TransferSpec.OneCompile(compile);
    }
    TransferSpec intercepted =
        form instanceof CommandForm.Shell shell
                && shell.hasLine()
                && !options.has(JshOptions.Flag.NO_STDIN)
                && shell.line().latin1().contains("-c")
            ? CompileInterception.of(
                shell,
                program.environment(),
                options.argumentsForCompiles(type, hosts),
                (line, environment) ->
                    line.program(
                        JshOptions.shellOrDefault(options.shell(), environment), environment))
            : TransferSpec.NONE;
    if (!intercepted.equals(TransferSpec.NONE) || type.equals(JobTypes.DEFAULT)) {
      return intercepted;
    }
    return new TypeGuess(form.commands())
        .compiler()
        .filter(name -> name.startsWith("/") || !name.contains("/"))
        .<TransferSpec>map(name -> new TransferSpec.UsesCompiler(new Bytes(name), languageOf(name)))
        .orElse(TransferSpec.NONE);
  }

  private static String languageOf(String compiler) {
    String name = compiler.substring(compiler.lastIndexOf('/') + 1);
    return name.contains("++") ? "c++" : name.contains("fortran") ? "f95" : "c";
  }

  private Bytes directory() {
    return Paths.resolve(invocation.directory().path(), options.directory());
  }

  /**
   * Chooses the job's standard streams. A build's output goes to a pseudo-terminal if the caller's
   * goes to a terminal, so that colours work. Other commands get pipes, because a command that sees
   * a terminal may start a pager, which could not read the keyboard.
   */
  private Launch.Streams streams(String type) {
    Invocation.Stdio stdio = invocation.stdio();
    if (options.has(JshOptions.Flag.TTY)) {
      return new Launch.Streams(
          StreamKind.TERMINAL, StreamKind.RAW_TERMINAL, StreamKind.SAME_AS_STDOUT, stdio.window());
    }
    boolean all = options.has(JshOptions.Flag.ALL);
    boolean build =
        !all
            && !options.has(JshOptions.Flag.RSH)
            && (invocation.isUnderMake()
                || type.equals(JobTypes.GCC)
                || type.equals(JobTypes.LINK));
    boolean noStdin =
        options.has(JshOptions.Flag.NO_STDIN)
            || (all && !options.has(JshOptions.Flag.STDIN))
            || stdio.stdin() == FileKind.DEV_NULL;
    StreamKind stdout = plumbing(stdio.stdout(), build);
    return new Launch.Streams(
        noStdin ? StreamKind.DEV_NULL : plumbing(stdio.stdin(), false),
        stdout,
        stdio.merged() && stdout != StreamKind.CLOSED
            ? StreamKind.SAME_AS_STDOUT
            : plumbing(stdio.stderr(), build),
        stdio.window());
  }

  private static StreamKind plumbing(FileKind kind, boolean allowTerminal) {
    return kind == FileKind.CLOSED
        ? StreamKind.CLOSED
        : allowTerminal && kind == FileKind.TERMINAL ? StreamKind.RAW_TERMINAL : StreamKind.PIPE;
  }
}
