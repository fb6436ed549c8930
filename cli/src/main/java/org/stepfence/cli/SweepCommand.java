package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.launch.Sweep;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "sweep",
    description = {
      "End the processes, and remove the cgroups and state, that jobs which are over have left on this machine.",
      "A job is swept only if none of its steps runs here and squeue says that it is over, or no longer on this node.",
      "With Leftovers=remove, it also removes the shared memory of users who have no job and no process here."
    })
final class SweepCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @Option(
      names = {"-n", "--dry-run"},
      description = "Say what would be swept, and leave it.")
  private boolean dryRun;

  @Option(
      names = "--wait",
      description = "Sweep only the jobs whose slurmstepd has died, and wait until each is over.")
  private boolean waits;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws ConfigException, InterruptedException {
    if (waits && dryRun) {
      throw new CommandException(
          Exit.USAGE, "cannot use --wait with --dry-run: it would wait for ever; leave one out");
    }
    Node node = main.asRoot("sweep");
    Sweep sweep = waits ? node.sweepUntilSettled(rules()) : node.sweep(rules(), dryRun);
    if (json.wanted) {
      main.output().json(sweep);
    } else {
      main.output().lines(lines(sweep));
    }
    return (sweep.isComplete() ? Exit.OK : Exit.FAILED).code();
  }

  /** Those of the config that is in force, unless the caller has named a file. */
  private RuleSet rules() throws ConfigException {
    Optional<SiteLoader.Breakage> breakage =
        main.configFile().isPresent() ? Optional.empty() : new NodeConfig(main).breakage();
    if (breakage.isEmpty()) {
      return SiteConfig.find(main.context().slurm(), main.configFile()).rules(Trust.ROOT);
    }
    SiteLoader.Breakage broken = breakage.get();
    if (broken.lastGood().isPresent()) {
      main.output().complain("warning: sweeping with the last good config: " + broken.problem());
      return SiteConfig.rulesOf(broken.lastGood().get());
    }
    // Without rules, a sweep misses only leftovers, and cgroups whose state is lost.
    main.output().complain("warning: sweeping without the config: " + broken.problem());
    return RuleSet.parse(List.of());
  }

  private static List<String> lines(Sweep sweep) {
    List<String> lines = new ArrayList<>();
    sweep.jobs().forEach(job -> lines.add(job.node() + ": job " + job.id() + ": " + describe(job)));
    sweep.leftovers().forEach(removal -> lines.add(removal.line(sweep.dryRun())));
    return lines.isEmpty() ? List.of("Nothing to sweep.") : lines;
  }

  private static String describe(Sweep.OfJob job) {
    String processes = Text.count(job.pids().size(), "process");
    String cgroups = Text.count(job.cgroups().size(), "cgroup") + " and its state";
    return switch (job.verdict()) {
      case SPARED -> "spared, since it is not over";
      case IN_DOUBT ->
          "left alone, since Slurm did not say whether it is over: "
              + job.reason()
              + "; sweep again when squeue works";
      case WOULD_SWEEP -> "over; would end " + processes + ", and remove " + cgroups;
      case SWEPT -> "over; ended " + processes + ", and removed " + cgroups;
      case STUCK ->
          "over, but "
              + Objects.requireNonNullElse(
                  job.reason(), "not all of its processes " + job.pids() + " and cgroups would go")
              + "; sweep again later";
    };
  }
}
