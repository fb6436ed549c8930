package org.stepfence.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.stepfence.cli.output.Exit;
import org.stepfence.cli.output.Failure;
import org.stepfence.cli.system.Target;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.report.Entry;
import org.stepfence.proctrack.report.Records;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "report",
    description =
        "Print the records of a job's ended steps and memory kills on this machine, the oldest first.")
final class ReportCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @SuppressWarnings("NullAway.Init") // By picocli.
  @Parameters(paramLabel = "JOB[.STEP]", description = Target.HELP)
  private Target target;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() {
    Records records = main.asRoot("read the records").records();
    Records.Found found;
    try {
      found = records.read(target.job());
    } catch (IOException e) {
      throw new Failure(
          Exit.FAILED,
          "cannot read "
              + records.file()
              + " or a rotated copy: "
              + KernelException.reason(e)
              + "; move the damaged file out of that folder");
    }
    if (found.unreadable() > 0) {
      main.output()
          .complain(
              "warning: left out records of job "
                  + target.job()
                  + " that are damaged or of a later version: "
                  + found.unreadable());
    }
    List<Entry> entries =
        found.entries().stream().filter(entry -> target.covers(entry.step())).toList();
    if (entries.isEmpty()) {
      throw new Failure(
          Exit.NOT_FOUND,
          "cannot report on "
              + target
              + ": "
              + records.file()
              + " has no record of it; a step is recorded when it ends, on each node where it ran");
    }
    for (Entry entry : entries) {
      if (json.wanted) {
        main.output().lines(List.of(Records.toJson(entry)));
      } else {
        List<String> lines = new ArrayList<>(entry.lines());
        lines.set(0, entry.time() + " " + lines.get(0));
        main.output().lines(lines);
      }
    }
    return Exit.OK.code();
  }
}
