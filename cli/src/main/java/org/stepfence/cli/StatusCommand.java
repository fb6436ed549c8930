package org.stepfence.cli;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobId;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.proctrack.query.RunningJobs;
import org.stepfence.proctrack.query.Status;
import org.stepfence.spi.Text;

final class StatusCommand extends Subcommand {
  private static final int LONGEST_PERIOD_SECONDS = 86_400;

  private final Value<List<String>> users =
      list(String.class, "-u --user", "USER", "Show only these users, by name or uid.");
  private final Value<List<JobId>> jobs =
      list(
          JobId.class,
          "-j --job",
          "JOB",
          "Show only these jobs, such as 1019 or 1030_2. From a login node they are shown on all their nodes.");
  private final Value<Integer> watch =
      add(
          named("-w --watch", "Show it again every SECONDS (default: 2), until interrupted.")
              .paramLabel("SECONDS")
              .type(Integer.class)
              .arity("0..1")
              .fallbackValue("2")
              .build());
  private final Value<Boolean> allNodes =
      flag("--all-nodes", "Show the jobs of --job on all their nodes, also from a compute node.");

  StatusCommand(Main main) {
    super(
        main,
        "Show the live tree of users, jobs, steps and tasks, with the kernel's figures for each. Without root, it shows your own jobs.",
        "In the bar, # is memory in use, and + is file cache and the like, which the kernel can take back.");
  }

  @Override
  void run() throws InterruptedException {
    inRange("--watch", watch.orElse(1), 1, LONGEST_PERIOD_SECONDS);
    require(
        jobs.isGiven() || !allNodes.isGiven(),
        "cannot use --all-nodes by itself: name the jobs with --job");
    List<JobId> ids = jobs.orElse(List.of());
    StatusFilter filter =
        new StatusFilter(users.orElse(List.of()).stream().map(this::uid).toList(), ids);
    String action =
        ids.isEmpty()
            ? "show the status"
            : "show job " + ids.stream().map(String::valueOf).collect(Collectors.joining(", "));
    Lookup lookup = new Lookup(here, output, action);

    Supplier<Optional<Status>> local =
        () -> lookup.local(all -> filter.apply(all.status(), configError()));
    Optional<Status> first = allNodes.isGiven() ? Optional.empty() : local.get();
    boolean isMissing =
        !ids.isEmpty() && first.filter(status -> !status.nodes().isEmpty()).isEmpty();
    if (allNodes.isGiven() || (isMissing && lookup.mayLookElsewhere())) {
      try (RunningJobs running = lookup.elsewhere(ids, watch.orElse(0))) {
        show(
            running.status(),
            () -> running.haveEnded() ? Optional.empty() : Optional.of(running.status()));
      } catch (IOException e) {
        throw lookup.failed(e);
      }
    } else if (isMissing && !watch.isGiven()) {
      throw noSuch(action);
    } else {
      Supplier<Exit.Early> noService =
          () -> Lookup.needsService(action, "name a running job of yours with --job");
      show(first.orElseThrow(noService), () -> Optional.of(local.get().orElseThrow(noService)));
    }
  }

  /** Once, or under {@code --watch} for as long as there is a next one. */
  private void show(Status first, Supplier<Optional<Status>> next) throws InterruptedException {
    for (Optional<Status> status = Optional.of(first); status.isPresent(); status = next.get()) {
      if (watch.isGiven() && !json.isGiven()) {
        if (here.printsToTerminal()) {
          output.clearScreen();
        }
        output.lines(List.of(status.get().time()));
      }
      print(status.get(), StatusText.lines(status.get()));
      if (!watch.isGiven()) {
        return;
      }
      TimeUnit.SECONDS.sleep(watch.orElse(0));
    }
    output.complain("the job has ended, or no longer answers");
  }

  private @Nullable String configError() {
    SiteLoader.Breakage broken = here.uid() == 0 ? main.breakage().orElse(null) : null;
    if (broken == null) {
      return null;
    }
    String effect =
        broken.stepsStart()
            ? "the last good config stays in force"
            : "launches can fail until it is mended";
    return "the config is broken, so " + effect + ": " + broken.problem();
  }

  private long uid(String user) {
    String fix = "there is no such user here; give a name or a uid";
    return here.accounts()
        .uid(user)
        .orElseThrow(() -> Exit.USAGE.cannot("use --user=" + Text.quoted(user), fix));
  }
}
