package org.stepfence.proctrack.kernel;

/** Threads that do not keep the JVM alive. */
public final class Daemons {
  private Daemons() {}

  public static Thread create(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }

  public static Thread start(String name, Runnable work) {
    Thread thread = create(name, work);
    thread.start();
    return thread;
  }
}
