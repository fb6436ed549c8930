package org.stepfence.cli;

import java.io.IOException;
import java.util.List;
import org.stepfence.bridge.config.Trust;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.query.Description;
import org.stepfence.proctrack.query.Explanation;
import org.stepfence.proctrack.query.RunningJobs;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.ConfigException;
import picocli.CommandLine.Model.OptionSpec;

final class ExplainCommand extends Subcommand {
  private final Value<Target> target = target(false);
  private final JobOptions job = new JobOptions(spec);

  ExplainCommand(Main main) {
    super(
        main,
        "Print each level's effective limit, and the file and line that set it.",
        "Name a running job, or describe one with the options. Without root, the job must be yours. A description needs no Slurm.");
  }

  @Override
  void run() throws ConfigException {
    Explanation explanation = target.isGiven() ? live(target.get().orElseThrow()) : described();
    print(explanation, ExplanationText.lines(explanation));
  }

  private Explanation described() throws ConfigException {
    SlurmFiles slurm = here.slurm();
    Description description = job.describe(here, slurm);
    slurm.problems().forEach(output::warn);
    return description.explain(main.config().rules(Trust.ANYONE));
  }

  private Explanation live(Target named) {
    for (OptionSpec option : job.spec.options()) {
      require(
          option.getValue() == null,
          "cannot use "
              + option.longestName()
              + " with a job's id: a live job keeps the rules that it started with; give one or the other");
    }
    Lookup lookup = new Lookup(here, output, "explain " + named);
    Explanation explanation =
        lookup.local(jobs -> jobs.explain(named)).orElse(new Explanation(List.of()));
    if (explanation.jobs().isEmpty() && lookup.mayLookElsewhere()) {
      try (RunningJobs running = lookup.elsewhere(List.of(named.job()), 0)) {
        explanation = running.explain(named);
      } catch (IOException e) {
        throw lookup.failed(e);
      }
    }
    if (explanation.jobs().isEmpty()) {
      throw noSuch("explain " + named);
    }
    return explanation;
  }
}
