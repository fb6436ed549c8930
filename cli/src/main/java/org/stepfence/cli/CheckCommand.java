package org.stepfence.cli;

import java.util.List;
import org.stepfence.cli.check.Checker;
import org.stepfence.cli.check.Finding;
import org.stepfence.cli.check.Finding.Severity;
import org.stepfence.spi.Text;

final class CheckCommand extends Subcommand {
  /** All findings, and how many are errors and warnings. */
  record Report(long errors, long warnings, List<Finding> findings) {}

  private final Value<Boolean> configOnly =
      flag(
          "--config-only",
          "Check the config alone, as a draft. This needs neither root nor Slurm.");
  private final Value<String> node = option(String.class, "--node", "NAME", NODE_HELP);

  CheckCommand(Main main) {
    super(
        main,
        "Check the config and then this node, and give the fix for each finding.",
        "It changes nothing and never asks the controller. Errors make it exit with 1; warnings do not.");
  }

  @Override
  void run() {
    Checker checker =
        new Checker(
            here.node(),
            here.slurm(),
            here.accounts(),
            here.installation(),
            here.uid(),
            main.config());
    List<Finding> findings =
        (configOnly.isGiven() ? checker.draft() : checker.node(node.get()))
            .stream().distinct().toList();
    long errors = findings.stream().filter(one -> one.severity() == Severity.ERROR).count();
    long warnings = findings.stream().filter(one -> one.severity() == Severity.WARNING).count();
    Table table = new Table("lll");
    for (Finding one : findings) {
      table.add(Output.word(one.severity()), Output.word(one.check()), one.message());
    }
    List<String> lines = table.lines();
    lines.add(Text.count(errors, "error") + ", " + Text.count(warnings, "warning") + ".");
    print(new Report(errors, warnings, findings), lines);
    if (errors > 0) {
      throw Exit.FAILED.because();
    }
  }
}
