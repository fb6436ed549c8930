package org.stepfence.lab.site;

import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

/** Its static initializer throws. */
@SpankPlugin(name = "unlicensed")
public final class Unlicensed implements Plugin {
  private static final String LICENCE = licence();

  private static String licence() {
    throw new IllegalStateException("the licence has run out");
  }

  @Override
  public void taskInit(TaskInit hook) {
    hook.tell(LICENCE);
  }
}
