package org.stepfence.lab.site;

import org.stepfence.api.IdSet;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

/** Pins each task to one CPU of its step, from the last CPU down. */
@SpankPlugin(name = "pin")
public final class Pin implements Plugin {
  record Options(@Option(name = "pin", help = "Pin each task to one CPU") boolean pin) {}

  @Override
  public void taskInit(TaskInit hook) {
    if (hook.options(Options.class).pin()) {
      int[] cpus = hook.step().cores().cpus().stream().toArray();
      hook.setAffinity(IdSet.of(cpus[cpus.length - 1 - hook.task().localId() % cpus.length]));
    }
  }
}
