package org.stepfence.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.Node;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "metrics",
    description =
        "Print memory use and limits by user and job, kills, refusals and hook latency, in Prometheus's text format.")
final class MetricsCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description =
          "Replace this file atomically, readable by all, for the node exporter's textfile collector.")
  private @Nullable Path file;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() {
    Node node = main.asRoot("gather the metrics");
    Metrics metrics =
        Metrics.of(
            node.jobs().status(), node.counters(), new NodeConfig(main).breakage().isEmpty());
    List<String> lines = json.wanted ? List.of(Json.line(metrics)) : metrics.lines();
    if (file == null) {
      main.output().lines(lines);
    } else {
      PublicFile.replace(file, lines);
    }
    return Exit.OK.code();
  }
}
