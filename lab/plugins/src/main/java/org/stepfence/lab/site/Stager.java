package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Command;
import org.stepfence.api.JobScript;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

/** Has options of the compound types, and one that only sbatch takes. */
@SpankPlugin(name = "stager")
public final class Stager implements Plugin {
  record Options(
      @Option(name = "stage-in", help = "Files to copy", commands = Command.SBATCH)
          Optional<List<String>> files,
      @Option(
              name = "stage-fast",
              help = "Hurry",
              commands = {Command.SBATCH, Command.SALLOC})
          boolean fast,
      @Option(
              name = "stage-for",
              help = "Keep for the step",
              helpIn = {
                @Option.Help(command = Command.SBATCH, text = "Keep for the script"),
                @Option.Help(command = Command.SALLOC, text = "Keep for the shell")
              })
          Optional<Duration> time,
      @Option(name = "stage-share", help = "Share of the disk", min = 0, max = 1)
          Optional<Double> share) {}

  @Override
  public void jobProlog(JobScript hook) throws IOException {
    Files.writeString(Path.of("/lab/prolog"), hook.options(Options.class).toString());
  }

  @Override
  public void taskInit(TaskInit hook) {
    hook.environment().set("STAGE", hook.options(Options.class).toString());
  }
}
