package org.stepfence.lab.site;

import org.slf4j.LoggerFactory;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskHook;

/** Writes in every way, from a hook and from a thread of its own. */
@SpankPlugin(name = "chatter")
public final class Chatter implements Plugin {
  @Override
  public void taskPostFork(TaskHook hook) throws InterruptedException {
    write("hook");
    Thread thread = new Thread(() -> write("thread"));
    thread.start();
    thread.join();
    System.err.print("no newline");
  }

  private static void write(String from) {
    System.out.println("out of the " + from);
    System.err.println("err of the " + from);
    LoggerFactory.getLogger(Chatter.class).info("log of the {}", from);
  }
}
