package org.stepfence.cli;

import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.stepfence.accounting.JobId;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;
import picocli.CommandLine;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command line: it picks a command, and fills in its options. */
final class Parser extends Options {
  /** Shows the commands to the tools that make the man pages and the completion. */
  static final class ForTools implements IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec empty) {
      return new Parser(new Main(), List.of()).spec;
    }
  }

  /** Not a lambda, which would keep picocli's converters out of the class-data archive. */
  private record Converter<T>(Function<String, T> parser) implements ITypeConverter<T> {
    @Override
    public T convert(String text) {
      try {
        return parser.apply(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(Text.quoted(text) + ": " + e.getMessage());
      }
    }
  }

  private static final List<String> COMMANDS =
      List.of(
          "status", "check", "explain", "report", "advise", "replay", "size", "signal", "sweep",
          "metrics", "serve");

  private final Main main;
  private final CommandLine picocli;
  private final Value<Path> config =
      add(
          named("--config", "Read this file as plugin.conf.")
              .paramLabel("PATH")
              .type(Path.class)
              .scopeType(ScopeType.INHERIT)
              .build());

  /** If the arguments start with a command, it is the only one that is built. */
  Parser(Main main, List<String> arguments) {
    this.main = main;
    // It would look up each of these by reflection, for each command.
    System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
    spec.name("stepfence")
        .usageMessage()
        .description("Show, explain and check the limits and the memory use of Slurm's jobs.");
    picocli = new CommandLine(withHelp(this));
    boolean isNamed = !arguments.isEmpty() && COMMANDS.contains(arguments.get(0));
    for (String name : isNamed ? arguments.subList(0, 1) : COMMANDS) {
      Subcommand command = command(name);
      if (!(command instanceof Serve)) {
        command.add(command.json.spec());
      }
      picocli.addSubcommand(name, withHelp(command));
    }
    picocli.setExpandAtFiles(false).setCaseInsensitiveEnumValuesAllowed(true);
    picocli.registerConverter(Size.class, new Converter<>(Size::parse));
    picocli.registerConverter(Target.class, new Converter<>(Target::parse));
    picocli.registerConverter(JobId.class, new Converter<>(JobId::parse));
    picocli.registerConverter(TaskMemory.class, new Converter<>(TaskMemory::parse));
    picocli.registerConverter(
        Instant.class,
        new Converter<>(text -> Since.parse(text, Instant.now(), ZoneId.systemDefault())));
  }

  private static CommandSpec withHelp(Options command) {
    command.add(named("-h --help", "Show this help message and exit.").usageHelp(true).build());
    command.add(
        named("-V --version", "Print version information and exit.").versionHelp(true).build());
    Map<String, String> codes = new LinkedHashMap<>();
    for (Exit exit : Exit.values()) {
      codes.put(Integer.toString(exit.code), exit.meaning);
    }
    UsageMessageSpec usage = command.spec.usageMessage();
    usage.sortOptions(false).exitCodeListHeading("%nExit codes:%n").exitCodeList(codes);
    String version = Main.class.getPackage().getImplementationVersion();
    return command.spec.version(
        "stepfence " + Objects.requireNonNullElse(version, "(not packaged)"));
  }

  private Subcommand command(String name) {
    return switch (name) {
      case "status" -> new StatusCommand(main);
      case "check" -> new CheckCommand(main);
      case "explain" -> new ExplainCommand(main);
      case "report" -> new ReportCommand(main);
      case "advise" -> new AdviseCommand(main);
      case "replay" -> new ReplayCommand(main);
      case "size" -> new SizeCommand(main);
      case "signal" -> new SignalCommand(main);
      case "sweep" -> new SweepCommand(main);
      case "metrics" -> new MetricsCommand(main);
      default -> new Serve(main);
    };
  }

  void execute(String... arguments) throws ConfigException, InterruptedException {
    try {
      ParseResult parsed = picocli.setOut(main.output.forHelp()).parseArgs(arguments);
      if (CommandLine.printHelpIfRequested(parsed)) {
        return;
      }
      if (!parsed.hasSubcommand()) {
        throw new ParameterException(picocli, "Missing required subcommand");
      }
      main.configFile = config.get().map(Path::toAbsolutePath);
      ((Subcommand) parsed.subcommand().commandSpec().userObject()).run();
    } catch (ParameterException mistake) {
      throw misused(mistake);
    }
  }

  private Exit.Early misused(ParameterException mistake) {
    CommandSpec command = mistake.getCommandLine().getCommandSpec();
    main.output.complain(String.valueOf(mistake.getMessage()));
    if (mistake instanceof UnmatchedArgumentException unknown
        && !unknown.getSuggestions().isEmpty()) {
      main.output.complain("did you mean " + String.join(" or ", unknown.getSuggestions()) + "?");
    }
    if (!command.subcommands().isEmpty()) {
      main.output.complain("the commands are " + String.join(", ", command.subcommands().keySet()));
    }
    return Exit.USAGE.because("see '" + command.qualifiedName() + " --help'");
  }
}
