package org.stepfence.cli;

import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The {@code stepfence} command. */
@Command(
    name = "stepfence",
    description = "Fences Slurm's jobs, steps and tasks in cgroups.",
    mixinStandardHelpOptions = true,
    subcommands = {Serve.class})
public final class Main {
  /** Runs one subcommand. */
  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Main()).execute(arguments));
  }
}
