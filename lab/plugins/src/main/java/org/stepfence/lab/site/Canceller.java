package org.stepfence.lab.site;

import java.util.Optional;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskExit;

/** Cancels the step or the job once one of the step's tasks has ended, if the job asks for that. */
@SpankPlugin(name = "canceller")
public final class Canceller implements Plugin {
  enum What {
    STEP,
    JOB
  }

  record Options(@Option(name = "cancel", help = "What to cancel") Optional<What> what) {}

  @Override
  public void taskExit(TaskExit hook) {
    Optional<What> what = hook.options(Options.class).what();
    if (what.equals(Optional.of(What.STEP))) {
      hook.running().cancelStep();
    } else if (what.isPresent()) {
      hook.running().cancelJob();
    }
  }
}
