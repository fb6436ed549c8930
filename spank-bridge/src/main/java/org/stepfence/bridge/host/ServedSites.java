package org.stepfence.bridge.host;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.Unloading;
import org.stepfence.bridge.dispatch.Workers;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.spi.ConfigException;

/** The versions of the config in the node service. A replaced one goes with its last user. */
final class ServedSites {
  private static final Duration TIME_TO_UNLOAD = Duration.ofSeconds(10);

  /** New launches wait for the next service, and not for long. */
  private static final Duration TIME_TO_UNLOAD_AT_STOP = Duration.ofSeconds(3);

  private static final int UNLOADING = -1;

  private final SiteLoader loader;
  private final LogSink log;

  /** How many connections use each site. Counted under this, under which no file is read. */
  private final Map<Site, Integer> users = new ConcurrentHashMap<>();

  ServedSites(SiteLoader loader, LogSink log) {
    this.loader = loader;
    this.log = log;
  }

  /** The site as its files are now, which stays loaded until its {@link #release}. */
  Site take(ConfigSource source) throws ConfigException {
    // So that no other thread replaces the site before its user is counted.
    synchronized (loader) {
      Site site = loader.load(source);
      count(site, 1);
      return site;
    }
  }

  void release(Site site) {
    count(site, -1);
  }

  private synchronized void count(Site site, int change) {
    users.merge(site, change, Integer::sum);
    for (Map.Entry<Site, Integer> entry : users.entrySet()) {
      Site unused = entry.getKey();
      if (entry.getValue() == 0 && unused.isReplaced()) {
        entry.setValue(UNLOADING);
        Workers.start(log, () -> unload(unused));
      }
    }
  }

  private void unload(Site site) {
    try {
      Unloading.unload(site.plugins(), Call.within(TIME_TO_UNLOAD, Map.of()), log);
      Unloading.warnOfThreads(site.plugins(), log);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      users.remove(site);
    }
  }

  /** Unloads every site, also those of running steps, which the next JVM takes over. */
  void stop() {
    Call call = Call.within(TIME_TO_UNLOAD_AT_STOP, Map.of());
    for (Site site : users.keySet()) {
      Unloading.unload(site.plugins(), call, log);
    }
  }
}
