package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobId;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Size;
import org.stepfence.bridge.log.Logs;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.ConfigException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code stepfence} command. */
@Command(
    name = "stepfence",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    sortOptions = false,
    description = "Show, check and control the cgroups in which Slurm's jobs are fenced.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:Success.",
      "1:The command failed, or found an error.",
      "2:The command line is wrong.",
      "3:There is no such job or step that you may see.",
      "4:The command needs root, or without root the node service.",
      "141:The reader of the output went away."
    },
    subcommands = {
      StatusCommand.class,
      CheckCommand.class,
      ExplainCommand.class,
      ReportCommand.class,
      SignalCommand.class,
      SweepCommand.class,
      MetricsCommand.class,
      Serve.class
    })
public final class Main {
  static final String JOB_HELP =
      "A job's id as squeue shows it, such as 1030_2 or 1034+1; 1030 is the whole array. STEP is a number, batch, extern or interactive.";
  static final String NODE_HELP = "Slurm's name for the node (default: this machine's).";

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"stepfence " + Objects.requireNonNullElse(version, "(not packaged)")};
    }
  }

  @Option(
      names = "--config",
      paramLabel = "PATH",
      scope = ScopeType.INHERIT,
      description = "Read this file as plugin.conf.")
  private @Nullable Path config;

  private final CommandContext context;
  private final Output output;

  /** The command on the real machine. */
  public Main() {
    this(
        new RealContext(),
        new Output(writer(new StandardOutput()), writer(new FileOutputStream(FileDescriptor.err))));
  }

  Main(CommandContext context, Output output) {
    this.context = context;
    this.output = output;
  }

  private static Writer writer(OutputStream stream) {
    return new OutputStreamWriter(stream, UTF_8);
  }

  /** Runs one subcommand. */
  public static void main(String[] arguments) {
    Logs.install(Logs.CONSOLE);
    System.exit(new Main().run(arguments));
  }

  int run(String... arguments) {
    // Steps wait while the service restarts, and building the parser would be half of that time.
    if (arguments.length == 1 && arguments[0].equals("serve")) {
      try {
        return Serve.serve(this);
      } catch (RuntimeException e) {
        return failed(e);
      }
    }
    return new CommandLine(this)
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Size.class, Converters::size)
        .registerConverter(Target.class, Converters::target)
        .registerConverter(JobId.class, text -> Converters.convert(text, JobId::parse))
        .registerConverter(
            Instant.class,
            text ->
                Converters.convert(
                    text, since -> Since.parse(since, Instant.now(), ZoneId.systemDefault())))
        .registerConverter(TaskMemory.class, Converters::taskMemory)
        .setOut(output.forHelp())
        .setParameterExceptionHandler((mistake, words) -> misused(mistake))
        .setExecutionExceptionHandler((thrown, command, parsed) -> failed(thrown))
        .execute(arguments);
  }

  private int misused(ParameterException mistake) {
    CommandSpec command = mistake.getCommandLine().getCommandSpec();
    output.complain(String.valueOf(mistake.getMessage()));
    if (mistake instanceof UnmatchedArgumentException unknown
        && !unknown.getSuggestions().isEmpty()) {
      output.complain("did you mean " + String.join(" or ", unknown.getSuggestions()) + "?");
    }
    if (!command.subcommands().isEmpty()) {
      output.complain("the commands are " + String.join(", ", command.subcommands().keySet()));
    }
    output.complain("see '" + command.qualifiedName() + " --help'");
    return Exit.USAGE.code();
  }

  private int failed(Exception thrown) {
    if (thrown instanceof CommandException ended) {
      ended.lines().forEach(output::complain);
      return ended.exit().code();
    }
    if (thrown instanceof ConfigException config) {
      config.problems().forEach(output::complain);
    } else if (thrown instanceof KernelException || thrown instanceof NodeFault) {
      output.complain(String.valueOf(thrown.getMessage()));
    } else {
      StackTraceElement[] trace = thrown.getStackTrace();
      output.complain(
          "internal error, which is worth a bug report: "
              + thrown
              + (trace.length == 0 ? "" : " at " + trace[0]));
    }
    return Exit.FAILED.code();
  }

  Optional<Path> configFile() {
    return Optional.ofNullable(config).map(Path::toAbsolutePath);
  }

  CommandContext context() {
    return context;
  }

  Output output() {
    return output;
  }

  /** The machine, whose state only root can read: to anyone else it would look idle. */
  Node asRoot(String action) {
    if (context.uid() != 0) {
      throw new CommandException(
          Exit.NOT_ROOT, "cannot " + action + ": only root may; run it with sudo");
    }
    return context.node();
  }
}
