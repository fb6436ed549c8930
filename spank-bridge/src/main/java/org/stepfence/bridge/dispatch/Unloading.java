package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.event.Level;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.spi.Text;

/** The end of one version of a site's plugins. */
public final class Unloading {
  /** For a thread that has been told to end. */
  private static final long GRACE_MILLIS = 2000;

  private static final int MOST_NAMED = 5;

  private Unloading() {}

  /** Calls {@code unload} of those that were loaded, last to first. Failures are logged. */
  public static void unload(List<SitePlugin> plugins, Call call, LogSink log) {
    for (int i = plugins.size() - 1; i >= 0; i--) {
      new SiteInstance(plugins.get(i), log).unload(call);
    }
  }

  /** Names each unloaded plugin that has a thread left, which keeps all of its classes. */
  public static void warnOfThreads(List<SitePlugin> plugins, LogSink log)
      throws InterruptedException {
    for (SitePlugin plugin : plugins) {
      long giveUp = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(GRACE_MILLIS);
      for (Thread thread : threadsOf(plugin)) {
        TimeUnit.NANOSECONDS.timedJoin(thread, giveUp - System.nanoTime());
      }
      List<String> names =
          threadsOf(plugin).stream().map(thread -> Text.quoted(thread.getName())).sorted().toList();
      if (!names.isEmpty()) {
        log.log(
            Level.WARN,
            "plugin '"
                + plugin.name()
                + "' left "
                + (names.size() == 1 ? "a thread" : names.size() + " threads")
                + " running after its config was replaced ("
                + String.join(", ", names.subList(0, Math.min(names.size(), MOST_NAMED)))
                + "), so its classes and static fields stay in memory; stop its threads in unload, and restart the service to free them");
      }
    }
  }

  /** A thread inherits the context class loader, which is the plugin's in each of its hooks. */
  private static List<Thread> threadsOf(SitePlugin plugin) {
    ClassLoader loader = plugin.classLoader();
    List<Thread> threads = new ArrayList<>();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      ThreadGroup group = thread.getThreadGroup();
      // The top group has the JDK's own, such as the one that reaps a plugin's child processes.
      if (group != null
          && group.getParent() != null
          && (loader.equals(thread.getContextClassLoader())
              || loader.equals(thread.getClass().getClassLoader()))) {
        threads.add(thread);
      }
    }
    return threads;
  }
}
