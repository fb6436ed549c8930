package org.stepfence.cli;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.stepfence.bridge.config.Trust;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.query.Description;
import org.stepfence.proctrack.query.Explanation;
import org.stepfence.proctrack.query.RunningJobs;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.ConfigException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "explain",
    description = {
      "Print each level's effective limit, and the file and line that set it.",
      "Name a running job, or describe one with the options. Without root, the job must be yours. A description needs no Slurm."
    })
final class ExplainCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @SuppressWarnings("NullAway.Init") // By picocli.
  @Spec
  private CommandSpec spec;

  @Parameters(arity = "0..1", paramLabel = "JOB[.STEP]", description = Main.JOB_HELP)
  private @Nullable Target target;

  @Mixin(name = "job")
  private JobOptions job = new JobOptions();

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws ConfigException {
    Explanation explanation = target == null ? described() : live(target);
    if (json.wanted) {
      main.output().json(explanation);
    } else {
      main.output().lines(ExplanationText.lines(explanation));
    }
    return Exit.OK.code();
  }

  private Explanation described() throws ConfigException {
    CommandContext here = main.context();
    SlurmFiles slurm = here.slurm();
    Description description = job.describe(here, slurm);
    SiteConfig config = SiteConfig.find(slurm, main.configFile());
    slurm.problems().forEach(problem -> main.output().complain("warning: " + problem));
    return description.explain(config.rules(Trust.ANYONE));
  }

  private Explanation live(Target named) {
    for (OptionSpec option : Objects.requireNonNull(spec.mixins().get("job")).options()) {
      if (spec.commandLine().getParseResult().hasMatchedOption(option)) {
        throw new CommandException(
            Exit.USAGE,
            "cannot use "
                + option.longestName()
                + " with a job's id: a live job keeps the rules that it started with; give one or the other");
      }
    }
    Lookup lookup = new Lookup(main, "explain " + named);
    Explanation explanation =
        lookup.here(jobs -> jobs.explain(named)).orElse(new Explanation(List.of()));
    if (explanation.jobs().isEmpty() && lookup.mayLookElsewhere()) {
      try (RunningJobs running = lookup.elsewhere(List.of(named.job()), 0)) {
        explanation = running.explain(named);
      } catch (IOException e) {
        throw lookup.failed(e);
      }
    }
    if (explanation.jobs().isEmpty()) {
      throw CommandException.noSuch("explain " + named);
    }
    return explanation;
  }
}
