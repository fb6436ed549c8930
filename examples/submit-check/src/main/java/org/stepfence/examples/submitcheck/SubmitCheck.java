package org.stepfence.examples.submitcheck;

import java.time.Duration;
import org.stepfence.api.Argument;
import org.stepfence.api.ClientHook;
import org.stepfence.api.Command;
import org.stepfence.api.Hook;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.api.Request;
import org.stepfence.api.Size;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepId;
import org.stepfence.api.StepSetup;

/**
 * Refuses a job that asks for too much memory or time. Load it with {@code Plugin=submit-check.jar
 * memory=64G time=2-00:00:00}.
 */
@SpankPlugin(name = "submit-check")
public final class SubmitCheck implements Plugin {
  record Arguments(
      @Argument(help = "The most memory that a job may have on a node") Size memory,
      @Argument(help = "The longest time limit") Duration time) {}

  /** A courtesy, which spares the user a wait in the queue. */
  @Override
  public void clientInitPostOpt(ClientHook hook) {
    if (hook.command() == Command.SRUN && hook.environment().get("SLURM_JOB_ID").isPresent()) {
      return; // A step asks only for a part of its job, and with --mem=0 for all of it.
    }
    Request request = hook.request();
    request.memoryPerNode().ifPresent(size -> checkMemory(hook, size));
    request.memoryPerCpu().ifPresent(size -> checkMemory(hook, size));
    request.timeLimit().ifPresent(time -> checkTime(hook, time));
  }

  /** The check that binds: it sees defaults, sums and later changes, and no user can skip it. */
  @Override
  public void initPostOpt(StepSetup hook) {
    if (hook.step().id() != StepId.Special.EXTERN) {
      hook.job().memory().size().ifPresent(size -> checkMemory(hook, size));
      checkTime(hook, hook.job().record().timeLimit().orElse(Request.UNLIMITED));
    }
  }

  private static void checkMemory(Hook hook, Size size) {
    Size most = hook.arguments(Arguments.class).memory();
    boolean wholeNode = size.equals(Size.ZERO);
    if (wholeNode || size.compareTo(most) > 0) {
      throw new Refusal(
          "%s is more than the %s that a job may have on a node; ask for --mem=%dM or less"
              .formatted(wholeNode ? "all of a node's memory" : size, most, most.mebibytes()));
    }
  }

  private static void checkTime(Hook hook, Duration time) {
    Duration most = hook.arguments(Arguments.class).time();
    if (time.compareTo(most) > 0) {
      throw new Refusal(
          "a job may run for %d minutes, and this one has %s; ask for --time=%1$d or less"
              .formatted(
                  most.toMinutes(),
                  time.equals(Request.UNLIMITED) ? "no limit" : time.toMinutes()));
    }
  }
}
