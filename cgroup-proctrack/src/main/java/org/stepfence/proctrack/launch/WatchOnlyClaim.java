package org.stepfence.proctrack.launch;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.stepfence.api.Refusal;
import org.stepfence.api.StepHook;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.job.Watch;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.spi.StepHost;

/**
 * A step that runs unfenced on its own word, since the controller could not say whether its job has
 * {@code Enforce=no}. The controller is asked until it answers, and a step that lied is ended.
 */
record WatchOnlyClaim(RuleSet rules, StepHook hook, StepHost host, AtomicBoolean stepEnded)
    implements Watch {
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

  static Watch check(RuleSet rules, StepHook hook, StepHost host) {
    WatchOnlyClaim claim = new WatchOnlyClaim(rules, hook, host, new AtomicBoolean());
    Threads.start("stepfence-claim", claim::ask);
    return claim;
  }

  @Override
  public void stop() {
    stepEnded.set(true);
  }

  private void ask() {
    while (pause()) {
      try {
        if (rules.enforces(new JobSubject(hook.nodeName(), hook.job(), host.slurm()))) {
          endStep();
        }
        return;
      } catch (Refusal stillSilent) {
        host.log("Enforce=no is still unconfirmed: " + stillSilent.getMessage());
      }
    }
  }

  private void endStep() {
    hook.running()
        .tell(
            "this step is ended: it started without its limits, because its environment named another"
                + " partition, account or QOS than its job has. Leave SLURM_JOB_* as Slurm set them, and try again.");
    do {
      hook.running().cancelStep();
    } while (pause());
  }

  /** Says whether the step still runs afterwards. */
  private boolean pause() {
    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(LONGEST_PAUSE.toNanos()));
    return !stepEnded.get();
  }
}
