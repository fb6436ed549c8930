package org.stepfence.cli;

import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.stepfence.cli.check.Checker;
import org.stepfence.cli.check.Checkup;
import org.stepfence.cli.output.Exit;
import org.stepfence.cli.system.Surroundings;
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

  @Option(names = "--node", paramLabel = "NAME", description = Surroundings.NODE_HELP)
  private @Nullable String node;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() {
    Checker checker = new Checker(main.surroundings(), main.configFile());
    Checkup checkup = configOnly ? checker.draft() : checker.node(Optional.ofNullable(node));
    if (json.wanted) {
      main.output().json(checkup);
    } else {
      main.output().lines(checkup.lines());
    }
    return (checkup.errors() == 0 ? Exit.OK : Exit.FAILED).code();
  }
}
