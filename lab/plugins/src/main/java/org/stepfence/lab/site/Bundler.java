package org.stepfence.lab.site;

import com.sun.jna.NativeLibrary;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

/** Calls the C library through a JNA of its own, which the lab puts into its jar. */
@SpankPlugin(name = "bundler")
public final class Bundler implements Plugin {
  @Override
  public void taskInit(TaskInit hook) {
    try (NativeLibrary maths = NativeLibrary.getInstance("m")) {
      double root = maths.getFunction("sqrt").invokeDouble(new Object[] {49.0});
      hook.tell("its own JNA says " + root);
    }
  }
}
