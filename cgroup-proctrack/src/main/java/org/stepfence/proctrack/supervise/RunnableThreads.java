package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.cgroup.Cgroups;

/** Counts the threads of a cgroup that want a CPU, ever less often as the step goes on. */
final class RunnableThreads {
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);
  private static final int MOST_READ = 128;
  private static final int LEAST_SAMPLES = 3;
  private static final double TOO_MANY = 1.5;

  private final Cgroups cgroups;
  private final Path cgroup;
  private final int cpus;
  private Duration lastAge = Duration.ZERO;
  private long lastMicros;
  private double crowdedSeconds;
  private double crowdedThreadSeconds;
  private int crowdedSamples;

  RunnableThreads(Cgroups cgroups, Path cgroup, int cpus) {
    this.cgroups = cgroups;
    this.cgroup = cgroup;
    this.cpus = cpus;
  }

  void sample(Duration age) {
    Duration pause = age.minus(lastAge);
    if (cpus == 0
        || (pause.compareTo(lastAge.dividedBy(8)) < 0 && pause.compareTo(LONGEST_PAUSE) < 0)) {
      return;
    }
    lastAge = age;
    double runnable = hasSlept(pause) ? 0 : count();
    if (isTooMany(runnable)) {
      crowdedSamples++;
      crowdedSeconds += pause.toMillis() / 1e3;
      crowdedThreadSeconds += runnable * pause.toMillis() / 1e3;
    }
  }

  // One read instead of a walk through its cgroups. Only v2 has the figure.
  private boolean hasSlept(Duration pause) {
    OptionalLong micros = cgroups.cpuMicros(cgroup);
    long before = lastMicros;
    lastMicros = micros.orElse(0);
    return micros.isPresent() && lastMicros - before < pause.toMillis();
  }

  private boolean isTooMany(double threads) {
    return threads >= Math.max(TOO_MANY * cpus, cpus + 2);
  }

  private double count() {
    List<Long> threads = List.copyOf(cgroups.threads(cgroup));
    int read = isTooMany(threads.size()) ? Math.min(MOST_READ, threads.size()) : 0;
    int runnable = 0;
    for (int i = 0; i < read; i++) {
      runnable +=
          cgroups.proc().isRunnable(threads.get((int) ((long) i * threads.size() / read))) ? 1 : 0;
    }
    return read == 0 ? 0 : (double) runnable * threads.size() / read;
  }

  /** How many competed, if there were too many for at least half of the time. */
  @Nullable Integer competing() {
    return crowdedSamples >= LEAST_SAMPLES && 2 * crowdedSeconds >= lastAge.toMillis() / 1e3
        ? Integer.valueOf((int) Math.round(crowdedThreadSeconds / crowdedSeconds))
        : null;
  }
}
