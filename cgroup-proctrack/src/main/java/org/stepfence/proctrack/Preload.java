package org.stepfence.proctrack;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.step.StepLaunch;
import org.stepfence.proctrack.summary.StepSummary;

/** What is slow the first time in a JVM, in the order in which a step comes to need it. */
public final class Preload implements Runnable {
  @Override
  public void run() {
    // The first lambda of a JVM brings in all that links them.
    Supplier<Instant> now = Instant::now;
    try {
      FileChannel.open(Path.of("/dev/null")).close();
      for (Class<?> type :
          List.of(
              StepLaunch.class,
              Planner.class,
              JobRelay.class,
              StepSummary.class,
              StepRecord.class)) {
        Class.forName(type.getName());
      }
    } catch (IOException | ClassNotFoundException e) {
      return;
    }
    var unusedTime = now.get().toString();
  }
}
