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
  private OptionalLong micros = OptionalLong.empty();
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
    double runnable = wasMostlyIdle(pause) ? 0 : count();
    if (isTooMany(runnable)) {
      crowdedSamples++;
      crowdedSeconds += pause.toMillis() / 1e3;
      crowdedThreadSeconds += runnable * pause.toMillis() / 1e3;
    }
  }

  // Threads that compete keep at least half a CPU busy, and on v2 one read shows that. The time
  // before the first sample is mostly the launch's.
  private boolean wasMostlyIdle(Duration pause) {
    OptionalLong before = micros;
    micros = cgroups.cpuMicros(cgroup);
    return micros.isPresent()
        && (before.isEmpty() || micros.getAsLong() - before.getAsLong() < 500 * pause.toMillis());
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
