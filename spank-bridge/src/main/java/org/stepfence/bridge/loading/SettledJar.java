package org.stepfence.bridge.loading;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.UnusablePlugin.Unreadable;

/** Loads a jar as one whole version, while cp or install may be at work on it. So does the shim. */
final class SettledJar {
  /** A file that has not changed for this long is as its writer meant to leave it. */
  private static final Duration QUIET = Duration.ofSeconds(2);

  private static final long PAUSE_MILLIS = 20;
  private static final int MOST_PAUSES = 250;

  /** install removes the old file only for a moment. */
  private static final int MOST_PAUSES_IF_ABSENT = 25;

  private SettledJar() {}

  static SitePlugin load(PluginLine line, Trust trust) throws UnusablePlugin {
    for (int attempt = 0; ; attempt++) {
      Optional<SitePlugin> plugin = attempt(line, trust, attempt);
      if (plugin.isPresent()) {
        return plugin.get();
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
    }
  }

  /** Empty if it is worth another attempt. */
  static Optional<SitePlugin> attempt(PluginLine line, Trust trust, int attempt)
      throws UnusablePlugin {
    Path jar = line.jar();
    Map<String, Object> before = Stamps.stamp(jar);
    try {
      SitePlugin plugin = PluginJar.load(line, trust);
      if (before.equals(Stamps.stamp(jar))) {
        return Optional.of(plugin);
      }
    } catch (UnusablePlugin e) {
      if (before.equals(Stamps.stamp(jar))
          && !(e instanceof Unreadable && mayBeCopied(jar, !before.isEmpty(), attempt))) {
        throw e;
      }
    }
    if (attempt >= MOST_PAUSES) {
      throw new Unreadable("the jar keeps changing; let its copy finish");
    }
    return Optional.empty();
  }

  private static boolean mayBeCopied(Path jar, boolean exists, int attempt) {
    return exists
        ? Stamps.changedWithin(QUIET, jar)
        : attempt < MOST_PAUSES_IF_ABSENT && Stamps.changedWithin(QUIET, jar.resolveSibling("."));
  }
}
