package org.stepfence.cli.slurm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.accounting.slurm.SlurmCommand;

/**
 * Finds slurmdbd's settings, which are apart from slurm.conf and often on another machine.
 *
 * @param home stepfence's, with a link to a Slurm outside /usr
 */
public record Slurmdbd(SlurmPaths paths, Path home) {
  private static final Duration DEADLINE = Duration.ofSeconds(5);

  /** Before it, sacctmgr prints slurm.conf's settings, under some of the same keys. */
  private static final String HEADING = "SlurmDBD configuration:";

  /** The daemon's own word comes first, since a file on a node may be an old copy. */
  public Optional<SlurmConf> settings() {
    return ask().or(this::read);
  }

  private Optional<SlurmConf> ask() {
    Optional<Path> sacctmgr =
        Stream.concat(Stream.of(home.resolve("slurm")), paths.prefixes().stream())
            .map(prefix -> prefix.resolve("bin/sacctmgr"))
            .filter(Files::isExecutable)
            .findFirst();
    if (sacctmgr.isEmpty()) {
      return Optional.empty();
    }
    try {
      // Its exit code is 0 even if slurmdbd does not answer.
      String output =
          SlurmCommand.run(DEADLINE, List.of(sacctmgr.get().toString(), "show", "config")).output();
      int start = output.indexOf(HEADING);
      SlurmConf shown = SlurmConf.of(start < 0 ? "" : output.substring(start));
      return shown.value("PrivateData").map(any -> shown);
    } catch (IOException noAnswer) {
      return Optional.empty();
    }
  }

  private Optional<SlurmConf> read() {
    TextFiles files = new TextFiles();
    SlurmConf settings = new SlurmConf();
    Optional<Path> file = paths.beside("slurmdbd.conf");
    file.ifPresent(path -> settings.read(path, files));
    return file.isPresent() && files.problems.isEmpty() ? Optional.of(settings) : Optional.empty();
  }
}
