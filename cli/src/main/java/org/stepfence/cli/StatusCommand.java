package org.stepfence.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobId;
import org.stepfence.proctrack.query.Jobs;
import org.stepfence.proctrack.query.RunningJobs;
import org.stepfence.proctrack.query.Status;
import org.stepfence.spi.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "status",
    description = {
      "Show the live tree of users, jobs, steps and tasks, with the kernel's figures for each. Without root, it shows your own jobs.",
      "In the bar, # is memory that cannot be reclaimed and + is the rest, mostly file cache."
    })
final class StatusCommand implements Callable<Integer> {
  private static final long LONGEST_PERIOD_SECONDS = 86_400;

  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @Option(
      names = {"-u", "--user"},
      split = ",",
      paramLabel = "USER",
      description = "Show only these users, by name or uid.")
  private List<String> users = new ArrayList<>();

  @Option(
      names = {"-j", "--job"},
      split = ",",
      paramLabel = "JOB",
      description =
          "Show only these jobs, such as 1019 or 1030_2. From a login node they are shown on all their nodes.")
  private List<JobId> jobs = new ArrayList<>();

  @Option(
      names = {"-w", "--watch"},
      arity = "0..1",
      fallbackValue = "2",
      paramLabel = "SECONDS",
      description = "Show it again every SECONDS (default: 2), until interrupted.")
  private @Nullable Integer watch;

  @Option(
      names = "--all-nodes",
      description = "Show the jobs of --job on all their nodes, also from a compute node.")
  private boolean allNodes;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws InterruptedException {
    if (watch != null) {
      Converters.requireRange("--watch", watch, 1, LONGEST_PERIOD_SECONDS);
    }
    if (allNodes && jobs.isEmpty()) {
      throw new CommandException(
          Exit.USAGE, "cannot use --all-nodes by itself: name the jobs with --job");
    }
    StatusFilter filter =
        new StatusFilter(
            users.stream().map(this::uid).collect(Collectors.toSet()), Set.copyOf(jobs));
    String action =
        jobs.isEmpty()
            ? "show the status"
            : "show job " + jobs.stream().map(String::valueOf).collect(Collectors.joining(", "));
    Lookup lookup = new Lookup(main, action);
    Optional<NodeConfig> config =
        main.context().uid() == 0 ? Optional.of(new NodeConfig(main)) : Optional.empty();
    Supplier<Optional<Status>> here =
        () ->
            lookup
                .here(Jobs::status)
                .map(filter::apply)
                .map(
                    status ->
                        new Status(
                            status.time(),
                            status.nodes(),
                            config.flatMap(NodeConfig::error).orElse(null)));
    Optional<Status> first = allNodes ? Optional.empty() : here.get();
    boolean isMissing =
        !jobs.isEmpty() && first.filter(status -> !status.nodes().isEmpty()).isEmpty();
    if (allNodes || (isMissing && lookup.mayLookElsewhere())) {
      try (RunningJobs running = lookup.elsewhere(jobs, watch == null ? 0 : watch)) {
        show(
            running.status(),
            () -> running.haveEnded() ? Optional.empty() : Optional.of(running.status()));
      } catch (IOException e) {
        throw lookup.failed(e);
      }
    } else if (isMissing && watch == null) {
      throw CommandException.noSuch(action);
    } else {
      String instead = "name a running job of yours with --job";
      show(
          first.orElseThrow(() -> lookup.needsService(instead)),
          () -> Optional.of(here.get().orElseThrow(() -> lookup.needsService(instead))));
    }
    return Exit.OK.code();
  }

  /** Once, or under {@code --watch} for as long as there is a next one. */
  private void show(Status first, Supplier<Optional<Status>> next) throws InterruptedException {
    if (watch == null) {
      print(first);
      return;
    }
    boolean redraws = !json.wanted && main.context().printsToTerminal();
    for (Optional<Status> status = Optional.of(first); status.isPresent(); status = next.get()) {
      if (redraws) {
        main.output().clearScreen();
      }
      if (!json.wanted) {
        main.output().lines(List.of(status.get().time()));
      }
      print(status.get());
      TimeUnit.SECONDS.sleep(watch);
    }
    main.output().complain("the job has ended, or no longer answers");
  }

  private void print(Status status) {
    if (json.wanted) {
      main.output().json(status);
    } else {
      main.output().lines(StatusText.lines(status));
    }
  }

  private long uid(String user) {
    return main.context()
        .accounts()
        .uid(user)
        .orElseThrow(
            () ->
                new CommandException(
                    Exit.USAGE,
                    "cannot use --user="
                        + Text.quoted(user)
                        + ": there is no such user here; give a name or a uid"));
  }
}
