package org.stepfence.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.Target;
import org.stepfence.proctrack.kernel.KernelException;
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
  @Parameters(paramLabel = "JOB[.STEP]", description = Main.JOB_HELP)
  private Target target;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() {
    Node node = main.asRoot("read the records");
    Node.Report found;
    try {
      found = node.records(target, json.wanted);
    } catch (IOException e) {
      throw new CommandException(
          Exit.FAILED,
          "cannot read "
              + node.recordsFile()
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
    if (found.lines().isEmpty()) {
      throw new CommandException(
          Exit.NOT_FOUND,
          "cannot report on "
              + target
              + ": "
              + node.recordsFile()
              + " has no record of it; a step is recorded when it ends, on each node where it ran");
    }
    main.output().lines(found.lines());
    return Exit.OK.code();
  }
}
