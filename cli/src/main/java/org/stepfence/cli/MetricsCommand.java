package org.stepfence.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.stepfence.bridge.host.ServiceGreeting;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.Node;
import org.stepfence.spi.Text;

final class MetricsCommand extends Subcommand {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private final Value<Path> file =
      option(
          Path.class,
          "-o --output",
          "FILE",
          "Replace this file atomically, readable by all, for the node exporter's textfile collector.");

  MetricsCommand(Main main) {
    super(
        main,
        "Print memory use and limits by user and job, kills, refusals and hook latency, in Prometheus's text format.");
  }

  @Override
  void run() {
    Node node = asRoot("gather the metrics");
    Metrics metrics =
        Metrics.of(
            node.jobs().status(), node.counters(), main.breakage().isEmpty(), serviceIsUp(node));
    List<String> lines = json.isGiven() ? List.of(Json.line(metrics)) : metrics.lines();
    file.get().ifPresentOrElse(path -> replace(path, lines), () -> output.lines(lines));
  }

  private Optional<Boolean> serviceIsUp(Node node) {
    SlurmFiles slurm = here.slurm();
    if (slurm.plugstack().argument("host").orElse("").equalsIgnoreCase("embedded")
        || !node.runsJobs(slurm.conf()::hasNodeOn)) {
      return Optional.empty();
    }
    try {
      var unused =
          ServiceGreeting.version(here.installation().state().resolve("service.sock"), PATIENCE);
      return Optional.of(true);
    } catch (IOException | Malformed e) {
      return Optional.of(false);
    }
  }

  /** A reader sees the old text or the new, and a failure leaves the old. */
  private static void replace(Path file, List<String> lines) {
    Path folder = file.toAbsolutePath().getParent();
    // The rename would replace a device or a link, such as /dev/stdout, and not write through it.
    if (folder == null
        || (Files.exists(file, LinkOption.NOFOLLOW_LINKS)
            && !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))) {
      throw Exit.FAILED.cannot("write " + file, "it is no regular file; name the file itself");
    }
    // The collector's folder may be another user's, so the file is made anew and no link is
    // followed.
    Path next = folder.resolve(".stepfence-" + UUID.randomUUID() + ".new");
    try {
      Files.writeString(next, Output.text(lines), StandardOpenOption.CREATE_NEW);
      Files.getFileAttributeView(next, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS)
          .setPermissions(PosixFilePermissions.fromString("rw-r--r--"));
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      next.toFile().delete();
      throw Exit.FAILED.cannot(
          "write " + file, Text.reason(e) + "; see that " + folder + " exists and has room");
    }
  }
}
