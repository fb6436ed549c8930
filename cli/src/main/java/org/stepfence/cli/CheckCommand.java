package org.stepfence.cli;

import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.stepfence.cli.check.Checker;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "check",
    description = {
      "Check the config and then this node, and give the fix for each finding.",
      "It changes nothing and never asks the controller. Errors make it exit with 1; warnings do not."
    })
final class CheckCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @Option(
      names = "--config-only",
      description = "Check the config alone, as a draft. This needs neither root nor Slurm.")
  private boolean configOnly;

  @Option(names = "--node", paramLabel = "NAME", description = Main.NODE_HELP)
  private @Nullable String node;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() {
    CommandContext here = main.context();
    Checker checker =
        new Checker(
            here.node(),
            here.slurm(),
            here.accounts(),
            here.installation(),
            here.uid(),
            main.configFile());
    CheckReport report =
        CheckReport.of(configOnly ? checker.draft() : checker.node(Optional.ofNullable(node)));
    if (json.wanted) {
      main.output().json(report);
    } else {
      main.output().lines(report.lines());
    }
    return (report.errors() == 0 ? Exit.OK : Exit.FAILED).code();
  }
}
