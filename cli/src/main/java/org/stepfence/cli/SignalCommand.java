package org.stepfence.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.stepfence.proctrack.query.AllJobs.Delivery;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "signal",
    description = {
      "Send a signal to every process of a job or step on this machine.",
      "STOP freezes the step's cgroup and CONT thaws it. KILL cannot be outrun by forking. Slurm is not told, so a stopped job's time limit runs on."
    })
final class SignalCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // By picocli.
  @ParentCommand
  private Main main;

  @SuppressWarnings("NullAway.Init") // By picocli.
  @Parameters(index = "0", paramLabel = "JOB[.STEP]", description = Main.JOB_HELP)
  private Target target;

  @Parameters(
      index = "1",
      paramLabel = "SIGNAL",
      description = "A name such as TERM or SIGUSR1, or a number.")
  private String signalName = "";

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() {
    Signal signal;
    try {
      signal = Signal.parse(signalName);
    } catch (IllegalArgumentException e) {
      throw new CommandException(
          Exit.USAGE, "cannot send " + Text.quoted(signalName) + ": " + e.getMessage());
    }
    Delivery delivery;
    try {
      delivery = main.asRoot("signal " + target).signal(target, signal.name(), signal.number());
    } catch (IOException e) {
      throw new CommandException(
          Exit.FAILED,
          "cannot signal "
              + target
              + ": only the controller can confirm which jobs have that name, and "
              + e.getMessage()
              + "; give the id that 'stepfence status --json' shows");
    }
    if (delivery.steps().isEmpty()) {
      throw CommandException.noSuch("signal " + target);
    }
    if (json.wanted) {
      main.output().json(delivery);
    } else {
      main.output().lines(delivery.lines());
    }
    if (!delivery.errors().isEmpty()) {
      throw new CommandException(Exit.FAILED, delivery.errors());
    }
    return Exit.OK.code();
  }
}
