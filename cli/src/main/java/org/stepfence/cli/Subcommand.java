package org.stepfence.cli;

import java.nio.file.Path;
import java.util.List;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.ConfigException;
import picocli.CommandLine.Model.PositionalParamSpec;

/** One of the commands, with its options. */
abstract class Subcommand extends Options {
  private static final String JOB_HELP =
      "A job's id as squeue shows it, such as 1030_2 or 1034+1; 1030 is the whole array. STEP is a number, batch, extern or interactive.";

  final Main main;
  final CommandContext here;
  final Output output;

  /** The parser adds it after a command's own options, unless that prints no data. */
  final Value<Boolean> json =
      new Value<>(named("--json", "Print JSON, one document a line.").build());

  Subcommand(Main main, String... description) {
    this.main = main;
    this.here = main.context;
    this.output = main.output;
    spec.usageMessage().description(description);
  }

  /** Any end but success is an {@link Exit.Early}. */
  abstract void run() throws ConfigException, InterruptedException;

  Value<Target> target(boolean required) {
    return add(
        parameter("0", "JOB[.STEP]", JOB_HELP)
            .type(Target.class)
            .arity(required ? "1" : "0..1")
            .required(required)
            .build());
  }

  Value<List<Path>> recordFiles() {
    return add(
        named("--records", "Read these files of records, which may be gzipped, and nothing else.")
            .paramLabel("FILE")
            .arity("1..*")
            .type(List.class)
            .auxiliaryTypes(Path.class)
            .build());
  }

  static PositionalParamSpec.Builder parameter(String index, String label, String help) {
    return PositionalParamSpec.builder().index(index).paramLabel(label).description(help);
  }

  void print(Record document, List<String> text) {
    output.lines(json.isGiven() ? List.of(Json.line(document)) : text);
  }

  /** The machine, whose state only root can read: to anyone else it would look idle. */
  Node asRoot(String action) {
    if (here.uid() != 0) {
      throw Exit.NOT_ROOT.cannot(action, "only root may; run it with sudo");
    }
    return here.node();
  }

  /** For a job or step that is not here. */
  static Exit.Early noSuch(String action) {
    return Exit.NOT_FOUND.cannot(
        action,
        "no such job or step runs with limits on this machine; 'stepfence status' lists those that do");
  }
}
