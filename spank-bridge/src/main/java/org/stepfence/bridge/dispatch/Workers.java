package org.stepfence.bridge.dispatch;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.Logs;

/** The threads on which hooks run. There is no bound, so a stuck one holds up no other. */
public final class Workers implements ThreadFactory {
  private static final long IDLE_SECONDS = 5;

  /** Made at its first use, which a step's own JVM may never come to. */
  private static final class Pool {
    static final ExecutorService THREADS =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new Workers());
  }

  private record Logged(LogSink log, Runnable work) implements Runnable {
    @Override
    public void run() {
      Logs.bind(log);
      try {
        work.run();
      } finally {
        Logs.unbind();
      }
    }
  }

  private Workers() {}

  /** Starts the work, with its log lines going to the sink. */
  public static void start(LogSink log, Runnable work) {
    Pool.THREADS.execute(new Logged(log, work));
  }

  /** The same on a thread of its own. For a few hooks, that costs less than starting the pool. */
  public static void startAlone(LogSink log, Runnable work) {
    new Workers().newThread(new Logged(log, work)).start();
  }

  @Override
  public Thread newThread(Runnable work) {
    Thread thread = new Thread(null, work, "hook", 0, false);
    thread.setContextClassLoader(Workers.class.getClassLoader());
    thread.setDaemon(true);
    return thread;
  }
}
