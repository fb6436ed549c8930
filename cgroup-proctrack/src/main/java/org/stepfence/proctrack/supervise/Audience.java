package org.stepfence.proctrack.supervise;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.job.JobRelay;
import org.stepfence.proctrack.job.Topic;
import org.stepfence.proctrack.report.KillRecord;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.spi.KillNotice;
import org.stepfence.spi.StepHost;

/** Those who hear of a step: its user, slurmd's log, the rest of its job and the site's plugins. */
public record Audience(RunningStep running, StepHost host, JobRelay job) {
  /** The user must see a kill, wherever the step's own output goes. */
  void tellKill(List<String> lines) {
    if (!lines.isEmpty()) {
      job.tell(Topic.KILL, String.join("\n", lines));
    }
  }

  void warn(String line) {
    job.tell(Topic.WARNING, line);
  }

  /** A report goes only where the step's output does. */
  void report(List<String> lines) {
    if (!lines.isEmpty()) {
      running.tell(String.join("\n", lines));
    }
  }

  void notifyPlugins(KillRecord kill, Optional<Task> task) {
    Optional<LimitRecord> limit = Optional.ofNullable(kill.limit());
    host.memoryKill(
        new KillNotice(
            1,
            task,
            Optional.ofNullable(kill.process()),
            limit.flatMap(LimitRecord::limitKind),
            limit.map(hit -> new Size(hit.bytes()))));
  }
}
