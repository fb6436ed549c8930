package org.stepfence.cli;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;
import org.stepfence.cli.warmup.WarmUp;

/** Runs commands that only read, so that make-cds learns which classes they load. */
public final class CommandWarmUp {
  private static final List<String> COMMANDS =
      List.of(
          "status",
          "status --json",
          "metrics",
          "report --since 1d --records /dev/null",
          "explain --mem 1G",
          "size --dry-run");

  private CommandWarmUp() {}

  /** Takes a scratch folder. A command that fails has still loaded most of its classes. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    CommandContext context = madeUpCluster(Path.of(arguments[0]));
    for (String command : COMMANDS) {
      Output nowhere = new Output(Writer.nullWriter(), Writer.nullWriter());
      var unusedExit = new Main(context, nowhere).run(command.split(" ", -1));
    }
    WarmUp.loadClasses("org/stepfence/(?!processor/).*");
  }

  /** An installation must not wait for the real controller, so Slurm's commands say nothing. */
  private static CommandContext madeUpCluster(Path scratch) throws IOException {
    Path bin = Files.createDirectories(scratch.resolve("slurm/bin"));
    for (String command : List.of("sacct", "scontrol", "sinfo", "squeue")) {
      Files.createSymbolicLink(bin.resolve(command), Path.of("/bin/true"));
    }
    System.setProperty("stepfence.home", scratch.toString());
    Path etc = Files.createDirectories(scratch.resolve("etc/slurm"));
    Path rules = Files.writeString(etc.resolve("plugin.conf"), "BorrowMemory=50% AutoSize=yes");
    Files.writeString(etc.resolve("slurm.conf"), "SelectTypeParameters=CR_Core_Memory");
    Files.writeString(
        etc.resolve("plugstack.conf"),
        "include conf.d/*.conf\nrequired spank_stepfence.so config=" + rules);
    return new CommandContext() {
      @Override
      SlurmFiles slurm() {
        return SlurmFiles.read(SlurmPaths.find(scratch, Map.of()));
      }
    };
  }
}
