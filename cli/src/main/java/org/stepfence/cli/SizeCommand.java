package org.stepfence.cli;

import java.io.IOException;
import java.time.InstantSource;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.api.Size;
import org.stepfence.bridge.config.Trust;
import org.stepfence.cli.slurm.SlurmConf;
import org.stepfence.proctrack.sizing.Bottleneck;
import org.stepfence.proctrack.sizing.Sizer;
import org.stepfence.proctrack.sizing.Sizer.Action;
import org.stepfence.proctrack.sizing.Sizer.Decision;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;

final class SizeCommand extends Subcommand {
  private static final String ACTION = "size jobs";

  /** A round must afford its reads and one change. */
  private static final int FEWEST_CALLS = Sizer.CALLS_TO_READ + 3;

  private final Value<Boolean> dryRun =
      flag(
          "-n --dry-run",
          "Change nothing, and say for each pending job what would happen and why.");
  private final Value<Boolean> watch =
      flag("-w --watch", "Go on, and start a round every --interval.");
  private final Value<Integer> interval =
      option(Integer.class, "--interval", "SECONDS", "The time between two rounds (default: 30).");
  private final Value<Integer> calls =
      option(
          Integer.class, "--calls", "COUNT", "The most calls to Slurm in a minute (default: 300).");

  SizeCommand(Main main) {
    super(
        main,
        "Lower what pending batch jobs reserve to what their kind has needed, where AutoSize=yes.",
        "Each job keeps its request as its limit. Run it on one host of the cluster, as root or as an administrator in Slurm.");
  }

  @Override
  void run() throws ConfigException, InterruptedException {
    int seconds = inRange("--interval", interval.orElse(30), 1, Bottleneck.LONGEST_PAUSE_SECONDS);
    int perMinute =
        inRange(
            "--calls",
            calls.orElse(300),
            FEWEST_CALLS * (watch.isGiven() ? (59 + seconds) / seconds : 1),
            100_000);
    int perRound = watch.isGiven() ? perMinute / ((59 + seconds) / seconds) : perMinute;
    SlurmConf conf = here.slurm().conf();
    boolean hasLimits =
        Stream.of("limits", "safe", "all")
            .anyMatch(word -> conf.mentions("AccountingStorageEnforce", word));
    if (hasLimits && here.uid() != 0 && !dryRun.isGiven()) {
      throw Exit.NOT_ROOT.cannot(
          ACTION,
          "Slurm would waive the limits of accounting for them, unless root sets each size as the job's user; run it with sudo");
    }
    Sizer sizer =
        new Sizer(
            here.node().accounting(),
            here.pendingJobs(),
            here::identity,
            InstantSource.system(),
            hasLimits);
    if (!watch.isGiven()) {
      try {
        if (round(sizer, perRound).hadRefusal()) {
          throw Exit.FAILED.because();
        }
        return;
      } catch (IOException e) {
        throw Exit.FAILED.cannot(ACTION, String.valueOf(e.getMessage()));
      }
    }
    if (!dryRun.isGiven()) {
      sizer.startAtRest();
    }
    for (int pause = seconds; ; Thread.sleep(1000L * pause)) {
      try {
        pause = round(sizer, perRound).bottleneck().pauseAfter(pause, seconds);
      } catch (IOException | ConfigException e) {
        output.warn("cannot " + ACTION + " in this round: " + e.getMessage());
      }
    }
  }

  private record Round(Bottleneck bottleneck, boolean hadRefusal) {}

  private Round round(Sizer sizer, int mostCalls) throws IOException, ConfigException {
    Optional<String> obstacle = here.slurm().obstacleToSizing();
    if (obstacle.isPresent()) {
      throw new IOException(obstacle.get());
    }
    Map<Action, Long> counts = new EnumMap<>(Action.class);
    Bottleneck bottleneck =
        sizer.round(
            main.config().rules(dryRun.isGiven() ? Trust.ANYONE : Trust.ROOT),
            mostCalls,
            dryRun.isGiven(),
            decision -> {
              counts.merge(decision.action(), 1L, Long::sum);
              if (dryRun.isGiven()
                  || (decision.action() != Action.KEPT && decision.action() != Action.DEFERRED)) {
                output.unflushed(json.isGiven() ? Json.line(decision) : line(decision));
              }
            });
    output.lines(List.of());
    if (watch.isGiven() && !dryRun.isGiven() && here.uid() == 0) {
      here.node().countRoundOfSizer();
    }
    if (counts.containsKey(Action.DEFERRED) && !watch.isGiven()) {
      output.warn(
          Text.count(counts.get(Action.DEFERRED), "job")
              + " must wait, since the calls are used up; run it again in a minute, or raise --calls");
    }
    return new Round(bottleneck, counts.containsKey(Action.FAILED));
  }

  private String line(Decision decision) {
    String amount =
        new Size(decision.reservedBytes()) + " of its " + new Size(decision.askedBytes());
    String verb = dryRun.isGiven() ? "would reserve " : "reserves ";
    return "job "
        + decision.job()
        + " "
        + Text.quoted(decision.name())
        + ": "
        + switch (decision.action()) {
          case SIZED -> verb + amount;
          case RESTORED -> verb + "all of its " + new Size(decision.askedBytes()) + " again";
          case KEPT, DEFERRED ->
              decision.reservedBytes() < decision.askedBytes()
                  ? "keeps " + amount
                  : "is left alone";
          case FAILED -> "cannot be sized";
        }
        + ", since "
        + decision.why();
  }
}
