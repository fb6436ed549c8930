package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.Status;
import org.stepfence.spi.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "status",
    description = {
      "Show the live tree of users, jobs, steps and tasks, with the kernel's figures for each.",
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
      description = "Show only these jobs.")
  private List<Long> jobs = new ArrayList<>();

  @Option(
      names = {"-w", "--watch"},
      arity = "0..1",
      fallbackValue = "2",
      paramLabel = "SECONDS",
      description = "Show it again every SECONDS (default: 2), until interrupted.")
  private @Nullable Integer watch;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws InterruptedException {
    if (watch != null) {
      Converters.requireRange("--watch", watch, 1, LONGEST_PERIOD_SECONDS);
    }
    Node node = main.asRoot("show the status");
    StatusFilter filter =
        new StatusFilter(
            users.stream().map(this::uid).collect(Collectors.toSet()), Set.copyOf(jobs));
    if (watch == null) {
      Status status = filter.apply(node.status());
      if (!jobs.isEmpty() && status.nodes().isEmpty()) {
        throw CommandException.noSuch(
            "show job " + jobs.stream().map(String::valueOf).collect(Collectors.joining(", ")));
      }
      print(status);
      return Exit.OK.code();
    }
    boolean redraws = !json.wanted && main.context().printsToTerminal();
    while (true) {
      Status status = filter.apply(node.status());
      if (redraws) {
        main.output().clearScreen();
      }
      if (!json.wanted) {
        main.output().lines(List.of(status.time()));
      }
      print(status);
      TimeUnit.SECONDS.sleep(watch);
    }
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
