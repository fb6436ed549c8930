package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.cli.slurm.SiteConfig;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.launch.Sweep;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;

final class SweepCommand extends Subcommand {
  private final Value<Boolean> dryRun =
      flag("-n --dry-run", "Say what would be swept, and leave it.");
  private final Value<Boolean> waits =
      flag("--wait", "Sweep only the jobs whose slurmstepd has died, and wait until each is over.");

  SweepCommand(Main main) {
    super(
        main,
        "End the processes, and remove the cgroups and state, that jobs which are over have left on this machine.",
        "A job is swept only if none of its steps runs here and squeue says that it is over, or no longer on this node.",
        "With Leftovers=remove, it also removes the shared memory of users who have no job and no process here.");
  }

  @Override
  void run() throws ConfigException, InterruptedException {
    require(
        !waits.isGiven() || !dryRun.isGiven(),
        "cannot use --wait with --dry-run: it would wait for ever; leave one out");
    Node node = asRoot("sweep");
    Sweep sweep =
        waits.isGiven() ? node.sweepUntilSettled(rules()) : node.sweep(rules(), dryRun.isGiven());
    print(sweep, lines(sweep));
    if (!sweep.isComplete()) {
      throw Exit.FAILED.because();
    }
  }

  /** Those of the config that is in force, unless the caller has named a file. */
  private RuleSet rules() throws ConfigException {
    Optional<SiteLoader.Breakage> breakage =
        main.configFile.isPresent() ? Optional.empty() : main.breakage();
    if (breakage.isEmpty()) {
      return main.config().rules(Trust.ROOT);
    }
    SiteLoader.Breakage broken = breakage.get();
    if (broken.lastGood().isPresent()) {
      output.warn("sweeping with the last good config: " + broken.problem());
      return SiteConfig.rulesOf(broken.lastGood().get());
    }
    // Without rules, a sweep misses only leftovers, and cgroups whose state is lost.
    output.warn("sweeping without the config: " + broken.problem());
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
