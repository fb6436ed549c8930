package org.stepfence.lab.site;

import org.stepfence.api.ClientInit;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;

/** Its one hook does nothing, so that the benchmark sees what a client hook costs. */
@SpankPlugin(name = "idler")
public final class Idler implements Plugin {
  @Override
  public void clientInit(ClientInit hook) {}
}
